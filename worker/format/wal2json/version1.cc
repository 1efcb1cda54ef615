#include "worker/format/wal2json/version1.h"

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/format/number_text.h"
#include "worker/format/wal2json/decoder.h"
#include "worker/model/json_text.h"

namespace vastcdc::wal2json {
namespace {

constexpr std::string_view kEnding = "]}";

// Gathers the changes of a transaction, each of which comes as a message of its own.
class Gatherer {
 public:
  explicit Gatherer(std::size_t largest) : largest_(largest) {}

  // The change itself begins at `start`.
  void Add(const Record& alone, std::size_t start, RecordOutput& output) {
    const std::string_view rest = alone.value.substr(start);
    if (!message_.empty() && message_.size() + 1 + rest.size() - kEnding.size() >
                                 std::min(largest_, output.MaxRecordBytes(topic_))) {
      Flush(output);
    }
    if (message_.empty()) {
      first_ = alone;
      topic_ = alone.topic;
      message_ = alone.value;
    } else {
      message_.resize(message_.size() - kEnding.size());
      message_.append(",").append(rest);
    }
  }

  void Flush(RecordOutput& output) {
    if (message_.empty()) return;
    first_.topic = topic_;
    first_.value = message_;
    output.Write(first_);
    Recycle(message_);
  }

 private:
  const std::size_t largest_;
  Record first_;
  std::string topic_;
  std::string message_;
};

// The texts are JSON.
struct Version1Table final : PreparedTable {
  Version1Table(TablePlan table, const Wal2jsonSpec& options)
      : plan(std::move(table)), name_members(TableMembers(plan.schema->name)) {
    for (const Column& column : plan.schema->columns) {
      names.push_back(JsonString(column.name));
      types.push_back(TypeNameOf(column.type));
    }
    if (!options.include_pk || plan.schema->key.empty()) return;
    std::vector<std::string> key_names;
    std::vector<std::string> key_types;
    for (const std::size_t i : KeyInColumnOrder(*plan.schema)) {
      key_names.push_back(names[i]);
      if (options.include_types) key_types.push_back(types[i]);
    }
    key_member = fmt::format(R"(,"pk":{{"pknames":[{}],"pktypes":[{}]}})", Join(key_names, ","),
                             Join(key_types, ","));
  }

  TablePlan plan;
  std::string name_members;
  std::string key_member;
  std::vector<std::string> names;
  std::vector<std::string> types;
};

class Version1Encoder final : public Encoder {
 public:
  Version1Encoder(const Style& style, std::size_t largest) : style_(style), gatherer_(largest) {}

  std::span<const Record> Encode(const PreparedTable& prepared, const Change& change,
                                 const ChangeContext& context) override {
    const auto& table = prepared.As<Version1Table>();
    Recycle(out_, change);
    AppendHead(context);
    change_start_ = out_.size();
    out_ += change.operation == Operation::kInsert   ? R"({"kind":"insert")"
            : change.operation == Operation::kUpdate ? R"({"kind":"update")"
                                                     : R"({"kind":"delete")";
    out_ += table.name_members;
    if (change.operation != Operation::kDelete) {
      out_ += ',';
      AppendLists(table, "column", change.after,
                  [&](std::size_t i) { return IsInNewRow(change, i); });
    }
    out_ += table.key_member;
    if (change.operation != Operation::kInsert) {
      out_ += R"(,"oldkeys":{)";
      AppendLists(table, "key", change.before, [&](std::size_t i) {
        return change.before[i].known() && change.before[i].state != Value::State::kNull;
      });
      out_ += '}';
    }
    out_.append("}").append(kEnding);
    record_ = context.RecordAt(table.plan.topic);
    record_.value = out_;
    record_.partition = 0;
    return {&record_, 1};
  }

  void Emit(const PreparedTable& /*table*/, std::span<const Record> records,
            const Change& /*change*/, const ChangeContext& /*context*/,
            RecordOutput& output) override {
    gatherer_.Add(records.front(), change_start_, output);
  }

  void Finish(const ChangeContext& /*context*/, RecordOutput& output) override {
    gatherer_.Flush(output);
    Recycle(out_);
  }

 private:
  void AppendHead(const ChangeContext& context) {
    out_ += '{';
    if (style_.options.include_xids) {
      AppendNumber(out_ += R"("xid":)", context.source.xid);
      out_ += ',';
    }
    if (style_.options.include_lsn) {
      AppendLsn(out_ += R"("nextlsn":)", context.position.sequence);
      out_ += ',';
    }
    if (style_.options.include_timestamp) {
      style_.AppendTime(out_ += R"("timestamp":)", context.source.committed_at);
      out_ += ',';
    }
    out_ += R"("change":[)";
  }

  template <typename Shown>
  void AppendLists(const Version1Table& table, std::string_view prefix, RowView row, Shown shown) {
    const auto list = [&](std::string_view name, auto append_item) {
      out_.append("\"").append(prefix).append(name).append("\":[");
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (!shown(i)) continue;
        if (out_.back() != '[') out_ += ',';
        append_item(i);
      }
      out_ += ']';
    };
    list("names", [&](std::size_t i) { out_ += table.names[i]; });
    out_ += ',';
    if (style_.options.include_types) {
      list("types", [&](std::size_t i) { out_ += table.types[i]; });
      out_ += ',';
    }
    list("values", [&](std::size_t i) {
      style_.AppendValue(out_, table.plan.schema->columns[i].type, row[i]);
    });
  }

  const Style& style_;
  Gatherer gatherer_;
  std::string out_;
  Record record_;
  std::size_t change_start_ = 0;
};

class Version1 final : public Format {
 public:
  Version1(const Style& style, std::size_t largest) : style_(style), largest_(largest) {}

  [[nodiscard]] std::unique_ptr<const PreparedTable> Prepare(TablePlan plan) const override {
    return std::make_unique<Version1Table>(std::move(plan), style_.options);
  }

  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const override {
    return std::make_unique<Version1Encoder>(style_, largest_);
  }

  [[nodiscard]] std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) const override {
    return MakeDecoder(std::move(plans));
  }

 private:
  const Style style_;
  const std::size_t largest_;
};

}  // namespace

std::unique_ptr<Format> MakeVersion1(const Style& style, std::size_t largest) {
  return std::make_unique<Version1>(style, largest);
}

}  // namespace vastcdc::wal2json
