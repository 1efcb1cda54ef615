#include "worker/format/debezium/encoder.h"

#include <algorithm>
#include <array>

#include "worker/format/buffer.h"
#include "worker/format/debezium/avro_event.h"
#include "worker/format/debezium/binlog_source.h"
#include "worker/format/debezium/snapshot_mark.h"
#include "worker/format/debezium/table.h"
#include "worker/format/debezium/transaction_log.h"
#include "worker/format/number_text.h"
#include "worker/model/columns.h"

namespace vastcdc::debezium {
namespace {

// A time as messages have it. Many rows in a row have the same.
struct TimeText {
  std::optional<WallTime> time;
  std::string millis;  // The number alone.
  std::string finer;   // The members ts_us and ts_ns, each after a comma.

  void Set(WallTime now);
};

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

class DebeziumEncoder final : public Encoder {
 public:
  DebeziumEncoder(const DebeziumSpec& options, Engine engine) : options_(options), engine_(engine) {
    if (options.transaction_metadata) transactions_.emplace(options, engine);
  }

  std::optional<std::size_t> FindUnsupported(const PreparedTable& table,
                                             const Change& change) override {
    for (const Field* field : table.As<Table>().partial_fields) {
      for (const RowView row : {change.before, change.after}) {
        if (!row.empty() && !field->Holds(row, scratch_)) return field->column;
      }
    }
    return std::nullopt;
  }

  std::span<const Record> Encode(const PreparedTable& table, const Change& change,
                                 const ChangeContext& context) override {
    table_ = &table.As<Table>();
    if (transactions_) tally_ = &transactions_->TallyOf(table_->collection);
    if (!table_->avro) {
      committed_.Set(context.source.committed_at);
      sent_.Set(context.sent_at);
    }
    lsn_ = context.OrChunk(change.log_position);
    change_ = &change;
    // MySQL's TRUNCATE is DDL, and so in no transaction.
    is_counted_ = tally_ != nullptr && context.origin == Origin::kStream &&
                  (engine_ != Engine::kMysql || change.operation != Operation::kTruncate);
    row_ = context.origin == Origin::kStream && lsn_ == counted_lsn_ ? counted_rows_ : 0;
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

  void Emit(const PreparedTable& /*table*/, std::span<const Record> records,
            const Change& /*change*/, const ChangeContext& context, RecordOutput& output) override {
    if (is_counted_ && events_made_ > 0)
      transactions_->Count(*tally_, events_made_, lsn_, context, output);
    if (context.origin == Origin::kStream) {
      counted_lsn_ = lsn_;
      counted_rows_ = row_ + 1;
    }
    for (const Record& record : records) output.Write(record);
  }

  void Finish(const ChangeContext& context, RecordOutput& output) override {
    for (Event& event : events_) Recycle(event.value);
    counted_rows_ = 0;
    if (transactions_) transactions_->End(context, output);
  }

 private:
  struct Event {
    std::string key;
    std::string value;
    std::string header;
  };

  void AddUpdate(const Change& change, const ChangeContext& context) {
    if (ChangesAny(change, table_->plan.schema->key) && AddKeyChange(change, context)) return;
    // Otherwise the source has logged no old row.
    const bool has_before = std::ranges::all_of(change.before, &Value::known) ||
                            ChangesAny(change, table_->plan.identity);
    AddEvent('u', has_before ? change.before : RowView(), change.after, context);
  }

  // False if both keys are written alike, as 1.0 and 1.00 are.
  bool AddKeyChange(const Change& change, const ChangeContext& context) {
    std::string& new_key = events_[0].header;
    std::string& old_key = events_[1].header;
    Recycle(new_key);
    Recycle(old_key);
    AppendKey(new_key, change.after, &Field::AppendToHeader);
    AppendKey(old_key, change.before, &Field::AppendToHeader);
    if (new_key == old_key) return false;
    if (table_->plan.sends_deletes)
      AddDelete(change.before, {"__debezium.newkey", new_key}, context);
    if (table_->plan.sends_inserts) {
      AddEvent('c', {}, change.after, context).header = {"__debezium.oldkey", old_key};
    }
    return true;
  }

  void AddDelete(RowView row, const RecordHeader& header, const ChangeContext& context) {
    Record& deletion = AddEvent('d', row, {}, context);
    deletion.header = header;
    if (!options_.tombstones) return;
    Record& tombstone = records_[records_made_++] = deletion;
    ++tombstone.position.ordinal;
    tombstone.value = {};
    tombstone.tombstone = true;
  }

  Record& AddEvent(char operation, RowView before, RowView after, const ChangeContext& context) {
    Event& event = events_[events_made_];
    // The first position is left for a BEGIN record.
    Record& record = records_[records_made_] =
        context.RecordAt(table_->plan.topic, records_made_ + (tally_ != nullptr ? 1 : 0));
    record.binary = table_->avro != nullptr;
    if (table_->key_fields.empty() || operation == 't') {
      record.partition = 0;
    } else {
      const RowView row = after.empty() ? before : after;
      record.key =
          record.binary ? avro_.WriteKey(event.key, *table_, row) : JsonKey(event.key, row);
    }
    record.value = record.binary ? AvroValue(event.value, operation, before, after, context)
                                 : JsonValue(event.value, operation, before, after, context);
    ++events_made_;
    ++records_made_;
    return record;
  }

  std::string_view JsonKey(std::string& out, RowView row) {
    Recycle(out);
    AppendKey(out += table_->key_wrapper.before, row, &Field::Append);
    UseJavaEscapes(out, table_->key_wrapper.before.size(), scratch_);
    return out += table_->key_wrapper.after;
  }

  std::string_view JsonValue(std::string& out, char operation, RowView before, RowView after,
                             const ChangeContext& context) {
    Recycle(out, {.before = before, .after = after});
    AppendRow(out.append(table_->value_wrapper.before).append(R"({"before":)"), before);
    AppendRow(out += R"(,"after":)", after);
    AppendSource(out, context);
    if (is_counted_) {
      transactions_->AppendBlock(out, *tally_, events_made_, context.source, lsn_);
    } else {
      out += "null";
    }
    (out += R"(,"op":")") += operation;
    out.append(R"(","ts_ms":)").append(sent_.millis).append(sent_.finer) += '}';
    return out += table_->value_wrapper.after;
  }

  std::string_view AvroValue(std::string& out, char operation, RowView before, RowView after,
                             const ChangeContext& context) {
    scratch_.clear();
    if (is_counted_) {
      transactions_->UseAvro(table_->avro->transactions);
      transactions_->AppendBlock(scratch_, *tally_, events_made_, context.source, lsn_);
    }
    return avro_.WriteValue(out, *table_,
                            {operation, before, after, *change_, context, row_, scratch_});
  }

  void AppendKey(std::string& out, RowView row, decltype(&Field::Append) append) const {
    out += '{';
    for (const Field* field : table_->key_fields) {
      (field->*append)(out, row);
      out += ',';
    }
    out.back() = '}';
  }

  void AppendRow(std::string& out, RowView row) const {
    if (row.empty() || table_->fields.empty()) return void(out += row.empty() ? "null" : "{}");
    out += '{';
    for (const Field& field : table_->fields) {
      field.Append(out, row);
      out += ',';
    }
    out.back() = '}';
  }

  // And the name of the member that follows.
  void AppendSource(std::string& out, const ChangeContext& context) const {
    out.append(table_->source_start).append(committed_.millis);
    (out.append(R"(,"snapshot":")").append(SnapshotMark(context)) += '"') +=
        table_->source_database;
    if (engine_ == Engine::kMysql) {
      out.append(committed_.finer).append(table_->source_table);
      AppendBinlogMembers(out, *change_, row_, context);
    } else {
      AppendWalMembers(out, context);
    }
    out += R"(},"transaction":)";
  }

  void AppendWalMembers(std::string& out, const ChangeContext& context) const {
    if (context.source.previous_commit) {
      AppendNumber(out += R"(\")", *context.source.previous_commit);
      out += R"(\",\")";
    } else {
      out += R"(null,\")";
    }
    AppendNumber(out, lsn_);
    out.append(R"(\"]")").append(committed_.finer).append(table_->source_table);
    context.origin == Origin::kStream ? AppendNumber(out, context.source.xid) : void(out += "null");
    AppendNumber(out += R"(,"lsn":)", lsn_);
    out += R"(,"xmin":null,"origin":null,"origin_lsn":null)";
  }

  const DebeziumSpec& options_;
  const Engine engine_;
  std::optional<TransactionLog> transactions_;
  TimeText committed_;
  TimeText sent_;
  std::string scratch_;
  AvroEventWriter avro_;
  // The rows of one binlog event have one position.
  std::uint64_t counted_lsn_ = 0;
  std::uint64_t counted_rows_ = 0;

  // Of the change that was encoded last.
  const Table* table_ = nullptr;
  TransactionLog::Tally* tally_ = nullptr;  // Null without transaction metadata.
  const Change* change_ = nullptr;          // Only while it is being encoded.
  bool is_counted_ = false;                 // In transaction metadata.
  std::uint64_t lsn_ = 0;
  std::uint64_t row_ = 0;
  std::array<Event, 2> events_;
  std::array<Record, kMostRecords> records_;
  std::size_t records_made_ = 0;
  std::size_t events_made_ = 0;  // A tombstone is none.
};

}  // namespace

std::unique_ptr<Encoder> MakeEncoder(const DebeziumSpec& options, Engine engine) {
  return std::make_unique<DebeziumEncoder>(options, engine);
}

}  // namespace vastcdc::debezium
