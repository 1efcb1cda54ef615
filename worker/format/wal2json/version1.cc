#include "worker/format/wal2json/version1.h"

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/format/number_text.h"
#include "worker/format/wal2json/reader.h"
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

class Version1Encoder final : public TableEncoder {
 public:
  Version1Encoder(TablePlan plan, const Style& style, std::string& buffer, Gatherer& gatherer)
      : plan_(std::move(plan)),
        style_(style),
        out_(buffer),
        gatherer_(gatherer),
        table_(TableMembers(plan_.schema->name)) {
    for (const Column& column : plan_.schema->columns) {
      names_.push_back(JsonString(column.name));
      types_.push_back(TypeNameOf(column.type));
    }
    if (!style.options.include_pk || plan_.schema->key.empty()) return;
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const std::size_t i : KeyInColumnOrder(*plan_.schema)) {
      names.push_back(names_[i]);
      if (style.options.include_types) types.push_back(types_[i]);
    }
    key_ = fmt::format(R"(,"pk":{{"pknames":[{}],"pktypes":[{}]}})", Join(names, ","),
                       Join(types, ","));
  }

  std::span<const Record> Encode(const Change& change, const ChangeContext& context) override {
    Recycle(out_, change);
    AppendHead(context);
    change_start_ = out_.size();
    out_ += change.operation == Operation::kInsert   ? R"({"kind":"insert")"
            : change.operation == Operation::kUpdate ? R"({"kind":"update")"
                                                     : R"({"kind":"delete")";
    out_ += table_;
    if (change.operation != Operation::kDelete) {
      out_ += ',';
      AppendLists("column", change.after, [&](std::size_t i) { return IsInNewRow(change, i); });
    }
    out_ += key_;
    if (change.operation != Operation::kInsert) {
      out_ += R"(,"oldkeys":{)";
      AppendLists("key", change.before, [&](std::size_t i) {
        return change.before[i].known() && change.before[i].state != Value::State::kNull;
      });
      out_ += '}';
    }
    out_.append("}").append(kEnding);
    record_ = context.RecordAt(plan_.topic);
    record_.value = out_;
    record_.partition = 0;
    return {&record_, 1};
  }

  void Emit(std::span<const Record> records, const Change& /*change*/,
            const ChangeContext& /*context*/, RecordOutput& output) override {
    gatherer_.Add(records.front(), change_start_, output);
  }

 private:
  void AppendHead(const ChangeContext& context) {
    out_ += '{';
    if (style_.options.include_xids) {
      AppendNumber(out_ += R"("xid":)", context.xid);
      out_ += ',';
    }
    if (style_.options.include_lsn) {
      AppendLsn(out_ += R"("nextlsn":)", context.position.commit_end);
      out_ += ',';
    }
    if (style_.options.include_timestamp) {
      style_.AppendTime(out_ += R"("timestamp":)", context.committed_at);
      out_ += ',';
    }
    out_ += R"("change":[)";
  }

  template <typename Shown>
  void AppendLists(std::string_view prefix, RowView row, Shown shown) {
    const auto list = [&](std::string_view name, auto append_item) {
      out_.append("\"").append(prefix).append(name).append("\":[");
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (!shown(i)) continue;
        if (out_.back() != '[') out_ += ',';
        append_item(i);
      }
      out_ += ']';
    };
    list("names", [&](std::size_t i) { out_ += names_[i]; });
    out_ += ',';
    if (style_.options.include_types) {
      list("types", [&](std::size_t i) { out_ += types_[i]; });
      out_ += ',';
    }
    list("values",
         [&](std::size_t i) { style_.AppendValue(out_, plan_.schema->columns[i].type, row[i]); });
  }

  const TablePlan plan_;
  const Style& style_;
  std::string& out_;
  Gatherer& gatherer_;
  const std::string table_;
  std::string key_;
  std::vector<std::string> names_;
  std::vector<std::string> types_;
  Record record_;
  std::size_t change_start_ = 0;
};

class Version1 final : public Format {
 public:
  Version1(const Style& style, std::size_t largest) : style_(style), gatherer_(largest) {}

  std::unique_ptr<TableEncoder> Prepare(TablePlan plan) override {
    return std::make_unique<Version1Encoder>(std::move(plan), style_, buffer_, gatherer_);
  }

  std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) override {
    return MakeRecordReader(std::move(plans));
  }

  void Finish(const ChangeContext& /*context*/, RecordOutput& output) override {
    gatherer_.Flush(output);
    Recycle(buffer_);
  }

 private:
  const Style style_;
  std::string buffer_;
  Gatherer gatherer_;
};

}  // namespace

std::unique_ptr<Format> MakeVersion1(const Style& style, std::size_t largest) {
  return std::make_unique<Version1>(style, largest);
}

}  // namespace vastcdc::wal2json
