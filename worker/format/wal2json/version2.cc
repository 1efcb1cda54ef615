#include "worker/format/wal2json/version2.h"

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/format/number_text.h"
#include "worker/format/wal2json/reader.h"
#include "worker/model/json_text.h"

namespace vastcdc::wal2json {
namespace {

// What the encoders of one format have in common.
struct Version2State {
  Style style;
  std::string key;
  std::string message;
  std::string frame;       // A B or C record.
  std::string open_topic;  // Where a B record waits for its C, if anywhere.

  void StartObject(std::string& out, char action, const ChangeContext& context, Lsn lsn) const {
    out.append(R"({"action":")").append(1, action).append("\"");
    if (style.options.include_xids) AppendNumber(out += R"(,"xid":)", context.xid);
    if (style.options.include_timestamp) {
      style.AppendTime(out += R"(,"timestamp":)", context.committed_at);
    }
    if (style.options.include_lsn) AppendLsn(out += R"(,"lsn":)", context.OrCut(lsn));
  }

  void WriteFrame(char action, const ChangeContext& context, RecordOutput& output) {
    frame.clear();
    StartObject(frame, action, context, context.commit_start);
    if (style.options.include_lsn)
      AppendLsn(frame += R"(,"nextlsn":)", context.position.commit_end);
    frame += '}';
    Record record = context.RecordAt(open_topic);
    record.value = frame;
    record.partition = 0;
    output.Write(record);
  }
};

class Version2Encoder final : public TableEncoder {
 public:
  Version2Encoder(TablePlan plan, Version2State& state)
      : plan_(std::move(plan)),
        state_(state),
        options_(state.style.options),
        table_(TableMembers(plan_.schema->name)) {
    std::vector<std::string> described;
    for (const Column& column : plan_.schema->columns) {
      names_.push_back(JsonString(column.name));
      described.push_back(R"({"name":)" + names_.back() +
                          (options_.include_types ? R"(,"type":)" + TypeNameOf(column.type) : ""));
      openings_.push_back(described.back() + R"(,"value":)");
    }
    std::vector<std::string> key;
    for (const std::size_t i : KeyInColumnOrder(*plan_.schema)) key.push_back(described[i] + "}");
    if (options_.include_pk) key_columns_ = fmt::format(R"(,"pk":[{}])", Join(key, ","));
  }

  std::span<const Record> Encode(const Change& change, const ChangeContext& context) override {
    const Operation operation = change.operation;
    std::string& out = state_.message;
    Recycle(out, change);
    state_.StartObject(out, "IUDT"[static_cast<std::size_t>(operation)], context, change.lsn);
    out += table_;
    if (operation == Operation::kInsert || operation == Operation::kUpdate) {
      AppendRow("columns", change.after, [&](std::size_t i) { return IsInNewRow(change, i); });
    }
    if (operation == Operation::kUpdate || operation == Operation::kDelete) {
      AppendRow("identity", change.before, [&](std::size_t i) { return change.before[i].known(); });
    }
    if (operation != Operation::kTruncate) out += key_columns_;
    out += '}';

    // The step leaves room for a B record.
    record_ = context.RecordAt(plan_.topic, options_.include_transaction ? 1 : 0);
    record_.value = out;
    if (operation != Operation::kTruncate && !plan_.schema->key.empty()) {
      record_.key = KeyOf(operation == Operation::kDelete ? change.before : change.after);
    }
    if (!record_.key || options_.include_transaction) record_.partition = 0;
    return {&record_, 1};
  }

  void Emit(std::span<const Record> records, const Change& /*change*/, const ChangeContext& context,
            RecordOutput& output) override {
    if (options_.include_transaction && state_.open_topic.empty()) {
      state_.open_topic = plan_.topic;
      state_.WriteFrame('B', context, output);
    }
    output.Write(records.front());
  }

 private:
  template <typename Shown>
  void AppendRow(std::string_view name, RowView row, Shown shown) {
    std::string& out = state_.message;
    out.append(",\"").append(name).append("\":[");
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!shown(i)) continue;
      if (out.back() != '[') out += ',';
      state_.style.AppendValue(out += openings_[i], plan_.schema->columns[i].type, row[i]);
      out += '}';
    }
    out += ']';
  }

  std::string_view KeyOf(RowView row) {
    std::string& out = state_.key;
    Recycle(out);
    for (const std::size_t i : plan_.schema->key) {
      out.append(out.empty() ? "{" : ",").append(names_[i]).append(":");
      state_.style.AppendValue(out, plan_.schema->columns[i].type, row[i]);
    }
    return out += '}';
  }

  const TablePlan plan_;
  Version2State& state_;
  const Wal2jsonSpec& options_;
  const std::string table_;
  std::string key_columns_;
  std::vector<std::string> names_;
  std::vector<std::string> openings_;  // Of each column's object, up to its value.
  Record record_;
};

class Version2 final : public Format {
 public:
  explicit Version2(const Style& style) : state_{.style = style} {}

  std::unique_ptr<TableEncoder> Prepare(TablePlan plan) override {
    return std::make_unique<Version2Encoder>(std::move(plan), state_);
  }

  std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) override {
    return MakeRecordReader(std::move(plans));
  }

  void Finish(const ChangeContext& context, RecordOutput& output) override {
    Recycle(state_.message);
    if (state_.open_topic.empty()) return;
    state_.WriteFrame('C', context, output);
    state_.open_topic.clear();
  }

  [[nodiscard]] std::uint64_t stride() const override {
    return state_.style.options.include_transaction ? 2 : 1;
  }

  // Whole transactions go to one partition, where the plugin's own update is in order.
  [[nodiscard]] bool splits_key_changes() const override {
    return !state_.style.options.include_transaction;
  }

 private:
  Version2State state_;
};

}  // namespace

std::unique_ptr<Format> MakeVersion2(const Style& style) {
  return std::make_unique<Version2>(style);
}

}  // namespace vastcdc::wal2json
