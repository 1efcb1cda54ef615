#include "worker/format/debezium/encoder.h"

#include <algorithm>

#include "worker/format/buffer.h"
#include "worker/format/number_text.h"
#include "worker/format/utf16.h"
#include "worker/model/columns.h"
#include "worker/model/json_text.h"

namespace vastcdc::debezium {
namespace {

bool StartsFourBytes(char c) { return static_cast<std::uint8_t>(c) >= 0xF0; }

// A key's very bytes decide its partition, and Java's JSON has other escapes than ours: hex digits
// in capitals, and a pair of surrogates for a character of four bytes.
void UseJavaEscapes(std::string& json, std::size_t from, std::string& scratch) {
  const std::string_view added = std::string_view(json).substr(from);
  if (std::ranges::none_of(added, [](char c) { return c == '\\' || StartsFourBytes(c); })) return;
  std::string_view rest = scratch.assign(added);
  json.resize(from);
  while (!rest.empty()) {
    if (StartsFourBytes(rest[0])) {
      const Utf16 pair = TakeUtf16(rest);
      fmt::format_to(std::back_inserter(json), "\\u{:X}\\u{:X}", pair.first, pair.second);
      continue;
    }
    const std::size_t size = rest.starts_with("\\u00") ? 6 : rest.starts_with('\\') ? 2 : 1;
    json += rest.substr(0, size);
    if (size == 6 && json.back() >= 'a') json.back() = static_cast<char>(json.back() - 'a' + 'A');
    rest.remove_prefix(std::min(size, rest.size()));
  }
}

std::string_view SnapshotMark(const ChangeContext& context) {
  if (context.origin != Origin::kCopy) return R"(,"snapshot":"false")";
  const CopyMarks& marks = context.marks;
  if (marks.last_of_all) return R"(,"snapshot":"last")";
  if (marks.last_of_table) return R"(,"snapshot":"last_in_data_collection")";
  if (marks.first_of_all) return R"(,"snapshot":"first")";
  if (marks.first_of_table) return R"(,"snapshot":"first_in_data_collection")";
  return R"(,"snapshot":"true")";
}

std::vector<const Field*> KeyFields(const TableSchema& table, const std::vector<Field>& fields) {
  std::vector<const Field*> key;
  key.reserve(table.key.size());
  for (const std::size_t i : table.key)
    key.push_back(&*std::ranges::find(fields, i, &Field::column));
  return key;
}

class Encoder final : public TableEncoder {
 public:
  Encoder(TablePlan plan, Shared& shared)
      : plan_(std::move(plan)),
        shared_(shared),
        fields_(FieldsOf(plan_, shared.options)),
        key_fields_(KeyFields(*plan_.schema, fields_)),
        schema_name_(SchemaName(shared.options.prefix, plan_.schema->name)),
        key_wrapper_(KeyNode(schema_name_, key_fields_), shared.options.key_schemas),
        value_wrapper_(EnvelopeNode(schema_name_, fields_), shared.options.schemas),
        source_start_(fmt::format(
            R"(,"source":{{"version":"vastcdc-{}","connector":"postgresql","name":{},"ts_ms":)",
            VASTCDC_VERSION, JsonString(shared.options.prefix))),
        database_(fmt::format(R"(,"db":{},"sequence":"[)", JsonString(shared.database))),
        table_(fmt::format(R"(,"schema":{},"table":{},"txId":)",
                           JsonString(plan_.schema->name.schema),
                           JsonString(plan_.schema->name.table))) {
    UseJavaEscapes(key_wrapper_.before, 0, arena_);
    if (shared.transactions) tally_ = &shared.transactions->TallyOf(plan_.schema->name);
    for (const Field& field : fields_) {
      if (field.form.can_refuse()) partial_fields_.push_back(&field);
    }
  }

  std::optional<std::size_t> FindUnsupported(const Change& change) override {
    for (const Field* field : partial_fields_) {
      for (const RowView row : {change.before, change.after}) {
        if (!row.empty() && !field->Holds(row, arena_)) return field->column;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool can_refuse() const override { return !partial_fields_.empty(); }

  std::span<const Record> Encode(const Change& change, const ChangeContext& context) override {
    shared_.committed.Set(context.committed_at);
    shared_.sent.Set(context.sent_at);
    lsn_ = context.OrCut(change.lsn);
    records_made_ = events_made_ = 0;
    switch (change.operation) {
      case Operation::kInsert:
        AddEvent(context.origin == Origin::kCopy ? 'r' : 'c', {}, change.after, context);
        break;
      case Operation::kUpdate:
        AddUpdate(change, context);
        break;
      case Operation::kDelete:
        AddDelete(change.before, {}, context);
        break;
      case Operation::kTruncate:
        AddEvent('t', {}, {}, context);
        break;
    }
    return {records_.data(), records_made_};
  }

  void Emit(std::span<const Record> records, const Change& /*change*/, const ChangeContext& context,
            RecordOutput& output) override {
    if (IsCounted(context) && events_made_ > 0)
      shared_.transactions->Count(*tally_, events_made_, lsn_, context, output);
    for (const Record& record : records) output.Write(record);
  }

  [[nodiscard]] std::size_t extra_bytes() const override {
    std::size_t bytes = key_wrapper_.before.size() + value_wrapper_.before.size() +
                        source_start_.size() + database_.size();
    for (const Field& field : fields_) bytes += field.unlogged.size() + field.placeholder.size();
    return bytes;
  }

 private:
  [[nodiscard]] bool IsCounted(const ChangeContext& context) const {
    return tally_ != nullptr && context.origin == Origin::kStream;
  }

  void AddUpdate(const Change& change, const ChangeContext& context) {
    if (ChangesAny(change, plan_.schema->key) && AddKeyChange(change, context)) return;
    // Otherwise the source has logged no old row.
    const bool has_before =
        std::ranges::all_of(change.before, &Value::known) || ChangesAny(change, plan_.identity);
    AddEvent('u', has_before ? change.before : RowView(), change.after, context);
  }

  // False if both keys are written alike, as 1.0 and 1.00 are.
  bool AddKeyChange(const Change& change, const ChangeContext& context) {
    std::string& new_key = shared_.events[0].header;
    std::string& old_key = shared_.events[1].header;
    Recycle(new_key);
    Recycle(old_key);
    AppendKey(new_key, change.after, &Field::AppendToHeader);
    AppendKey(old_key, change.before, &Field::AppendToHeader);
    if (new_key == old_key) return false;
    if (plan_.sends_deletes) AddDelete(change.before, {"__debezium.newkey", new_key}, context);
    if (plan_.sends_inserts) {
      AddEvent('c', {}, change.after, context).header = {"__debezium.oldkey", old_key};
    }
    return true;
  }

  void AddDelete(RowView row, const RecordHeader& header, const ChangeContext& context) {
    Record& deletion = AddEvent('d', row, {}, context);
    deletion.header = header;
    if (!shared_.options.tombstones) return;
    Record& tombstone = records_[records_made_++] = deletion;
    ++tombstone.position.ordinal;
    tombstone.value = {};
    tombstone.tombstone = true;
  }

  Record& AddEvent(char operation, RowView before, RowView after, const ChangeContext& context) {
    Shared::Event& event = shared_.events[events_made_];
    // The first position is left for a BEGIN record.
    Record& record = records_[records_made_] =
        context.RecordAt(plan_.topic, records_made_ + (tally_ != nullptr ? 1 : 0));
    if (key_fields_.empty() || operation == 't') {
      record.partition = 0;
    } else {
      Recycle(event.key);
      AppendKey(event.key += key_wrapper_.before, after.empty() ? before : after, &Field::Append);
      UseJavaEscapes(event.key, key_wrapper_.before.size(), arena_);
      record.key = event.key += key_wrapper_.after;
    }
    std::string& out = event.value;
    Recycle(out, {.before = before, .after = after});
    AppendRow(out.append(value_wrapper_.before).append(R"({"before":)"), before);
    AppendRow(out += R"(,"after":)", after);
    AppendSource(out, context);
    if (IsCounted(context)) {
      shared_.transactions->AppendBlock(out, *tally_, events_made_, context.xid, lsn_);
    } else {
      out += "null";
    }
    (out += R"(,"op":")") += operation;
    out.append(R"(","ts_ms":)").append(shared_.sent.millis).append(shared_.sent.finer) += '}';
    record.value = out += value_wrapper_.after;
    ++events_made_;
    ++records_made_;
    return record;
  }

  void AppendKey(std::string& out, RowView row, decltype(&Field::Append) append) const {
    out += '{';
    for (const Field* field : key_fields_) {
      (field->*append)(out, row);
      out += ',';
    }
    out.back() = '}';
  }

  void AppendRow(std::string& out, RowView row) const {
    if (row.empty() || fields_.empty()) return void(out += row.empty() ? "null" : "{}");
    out += '{';
    for (const Field& field : fields_) {
      field.Append(out, row);
      out += ',';
    }
    out.back() = '}';
  }

  // And the name of the member that follows.
  void AppendSource(std::string& out, const ChangeContext& context) const {
    out.append(source_start_).append(shared_.committed.millis);
    out.append(SnapshotMark(context)).append(database_);
    if (context.previous_commit) {
      AppendNumber(out += R"(\")", context.previous_commit->offset());
      out += R"(\",\")";
    } else {
      out += R"(null,\")";
    }
    AppendNumber(out, lsn_.offset());
    out.append(R"(\"]")").append(shared_.committed.finer).append(table_);
    context.origin == Origin::kStream ? AppendNumber(out, context.xid) : void(out += "null");
    AppendNumber(out += R"(,"lsn":)", lsn_.offset());
    out += R"(,"xmin":null,"origin":null,"origin_lsn":null},"transaction":)";
  }

  const TablePlan plan_;
  Shared& shared_;
  const std::vector<Field> fields_;
  const std::vector<const Field*> key_fields_;
  const std::string schema_name_;
  Wrapper key_wrapper_;
  const Wrapper value_wrapper_;
  // The pieces of `source` that are the same for each row.
  const std::string source_start_;
  const std::string database_;
  const std::string table_;
  std::vector<const Field*> partial_fields_;  // Their forms do not hold every value.
  TransactionLog::Tally* tally_ = nullptr;    // Null without transaction metadata.
  std::string arena_;

  // Of the change that was encoded last.
  Lsn lsn_;
  std::array<Record, kMostRecords> records_;
  std::size_t records_made_ = 0;
  std::size_t events_made_ = 0;  // A tombstone is none.
};

}  // namespace

void TimeText::Set(WallTime now) {
  if (time == now) return;
  time = now;
  const std::chrono::microseconds micros = now.time_since_epoch();
  millis.clear();
  AppendNumber(millis, std::chrono::floor<Duration>(micros).count());
  AppendNumber(finer = R"(,"ts_us":)", micros.count());
  AppendNumber(finer += R"(,"ts_ns":)", micros.count());
  if (micros.count() != 0) finer += "000";
}

std::unique_ptr<TableEncoder> MakeEncoder(TablePlan plan, Shared& shared) {
  return std::make_unique<Encoder>(std::move(plan), shared);
}

}  // namespace vastcdc::debezium
