#include "worker/format/wal2json/version2.h"

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/format/number_text.h"
#include "worker/format/wal2json/decoder.h"
#include "worker/model/json_text.h"

namespace vastcdc::wal2json {
namespace {

// The texts are JSON.
struct Version2Table final : PreparedTable {
  Version2Table(TablePlan table, const Wal2jsonSpec& options)
      : plan(std::move(table)), name_members(TableMembers(plan.schema->name)) {
    std::vector<std::string> described;
    for (const Column& column : plan.schema->columns) {
      names.push_back(JsonString(column.name));
      described.push_back(R"({"name":)" + names.back() +
                          (options.include_types ? R"(,"type":)" + TypeNameOf(column.type) : ""));
      openings.push_back(described.back() + R"(,"value":)");
    }
    std::vector<std::string> key;
    for (const std::size_t i : KeyInColumnOrder(*plan.schema)) key.push_back(described[i] + "}");
    if (options.include_pk) key_member = fmt::format(R"(,"pk":[{}])", Join(key, ","));
  }

  TablePlan plan;
  std::string name_members;
  std::string key_member;
  std::vector<std::string> names;
  std::vector<std::string> openings;  // Of each column's object, up to its value.
};

class Version2Encoder final : public Encoder {
 public:
  explicit Version2Encoder(const Style& style) : style_(style), options_(style.options) {}

  std::span<const Record> Encode(const PreparedTable& prepared, const Change& change,
                                 const ChangeContext& context) override {
    const auto& table = prepared.As<Version2Table>();
    const Operation operation = change.operation;
    Recycle(message_, change);
    StartObject(message_, "IUDT"[static_cast<std::size_t>(operation)], context,
                change.log_position);
    message_ += table.name_members;
    if (operation == Operation::kInsert || operation == Operation::kUpdate) {
      AppendRow(table, "columns", change.after,
                [&](std::size_t i) { return IsInNewRow(change, i); });
    }
    if (operation == Operation::kUpdate || operation == Operation::kDelete) {
      AppendRow(table, "identity", change.before,
                [&](std::size_t i) { return change.before[i].known(); });
    }
    if (operation != Operation::kTruncate) message_ += table.key_member;
    message_ += '}';

    // The step leaves room for a B record.
    record_ = context.RecordAt(table.plan.topic, options_.include_transaction ? 1 : 0);
    record_.value = message_;
    if (operation != Operation::kTruncate && !table.plan.schema->key.empty()) {
      record_.key = KeyOf(table, operation == Operation::kDelete ? change.before : change.after);
    }
    if (!record_.key || options_.include_transaction) record_.partition = 0;
    return {&record_, 1};
  }

  void Emit(const PreparedTable& /*table*/, std::span<const Record> records,
            const Change& /*change*/, const ChangeContext& context, RecordOutput& output) override {
    if (options_.include_transaction && open_topic_.empty()) {
      open_topic_ = records.front().topic;
      WriteFrame('B', context, output);
    }
    output.Write(records.front());
  }

  void Finish(const ChangeContext& context, RecordOutput& output) override {
    Recycle(message_);
    if (open_topic_.empty()) return;
    WriteFrame('C', context, output);
    open_topic_.clear();
  }

 private:
  void StartObject(std::string& out, char action, const ChangeContext& context,
                   std::uint64_t lsn) const {
    out.append(R"({"action":")").append(1, action).append("\"");
    if (options_.include_xids) AppendNumber(out += R"(,"xid":)", context.source.xid);
    if (options_.include_timestamp) {
      style_.AppendTime(out += R"(,"timestamp":)", context.source.committed_at);
    }
    if (options_.include_lsn) AppendLsn(out += R"(,"lsn":)", context.OrChunk(lsn));
  }

  void WriteFrame(char action, const ChangeContext& context, RecordOutput& output) {
    frame_.clear();
    StartObject(frame_, action, context, context.source.commit_start);
    if (options_.include_lsn) AppendLsn(frame_ += R"(,"nextlsn":)", context.position.sequence);
    frame_ += '}';
    Record record = context.RecordAt(open_topic_);
    record.value = frame_;
    record.partition = 0;
    output.Write(record);
  }

  template <typename Shown>
  void AppendRow(const Version2Table& table, std::string_view name, RowView row, Shown shown) {
    message_.append(",\"").append(name).append("\":[");
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!shown(i)) continue;
      if (message_.back() != '[') message_ += ',';
      style_.AppendValue(message_ += table.openings[i], table.plan.schema->columns[i].type, row[i]);
      message_ += '}';
    }
    message_ += ']';
  }

  std::string_view KeyOf(const Version2Table& table, RowView row) {
    Recycle(key_);
    for (const std::size_t i : table.plan.schema->key) {
      key_.append(key_.empty() ? "{" : ",").append(table.names[i]).append(":");
      style_.AppendValue(key_, table.plan.schema->columns[i].type, row[i]);
    }
    return key_ += '}';
  }

  const Style& style_;
  const Wal2jsonSpec& options_;
  std::string key_;
  std::string message_;
  Record record_;
  std::string frame_;       // A B or C record.
  std::string open_topic_;  // Where a B record waits for its C, if anywhere.
};

class Version2 final : public Format {
 public:
  explicit Version2(const Style& style) : style_(style) {}

  [[nodiscard]] std::unique_ptr<const PreparedTable> Prepare(TablePlan plan) const override {
    return std::make_unique<Version2Table>(std::move(plan), style_.options);
  }

  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const override {
    return std::make_unique<Version2Encoder>(style_);
  }

  [[nodiscard]] std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) const override {
    return MakeDecoder(std::move(plans));
  }

  [[nodiscard]] std::uint64_t stride() const override {
    return style_.options.include_transaction ? 2 : 1;
  }

  // Whole transactions go to one partition, where the plugin's own update is in order.
  [[nodiscard]] bool splits_key_changes() const override {
    return !style_.options.include_transaction;
  }

 private:
  const Style style_;
};

}  // namespace

std::unique_ptr<Format> MakeVersion2(const Style& style) {
  return std::make_unique<Version2>(style);
}

}  // namespace vastcdc::wal2json
