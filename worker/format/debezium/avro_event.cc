#include "worker/format/debezium/avro_event.h"

#include "common/base/text.h"
#include "worker/format/avro/from_json.h"
#include "worker/format/buffer.h"
#include "worker/format/causes.h"
#include "worker/format/debezium/avro_table.h"
#include "worker/format/debezium/binlog_source.h"
#include "worker/format/debezium/snapshot_mark.h"

// The fields come in the order of EnvelopeNode.
namespace vastcdc::debezium {
namespace {

// The branches of an optional field without a default.
constexpr char kNullBranch = 0;
constexpr char kValueBranch = 2;

void AppendUnsigned(std::string& out, std::uint64_t number) {
  avro::AppendLong(out, static_cast<std::int64_t>(number));
}

void AppendOptional(std::string& out, bool is_present, std::uint64_t number) {
  is_present ? AppendUnsigned(out += kValueBranch, number) : void(out += kNullBranch);
}

// A JSON array in a string, of the last commit's position and this change's.
void AppendSequence(std::string& out, const SourceInfo& source, std::uint64_t lsn) {
  const std::size_t length = avro::ReserveCount(out += kValueBranch);
  if (source.previous_commit) {
    AppendNumber(out += "[\"", *source.previous_commit);
    out += "\",\"";
  } else {
    out += "[null,\"";
  }
  AppendNumber(out, lsn);
  avro::FillLength(out += "\"]", length);
}

void AppendBinlogFields(std::string& out, const AvroEvent& event) {
  const SourceInfo& source = event.context.source;
  const BinlogPlace place = BinlogPlaceOf(event.change, event.context);
  AppendUnsigned(out, source.binlog.server_id);
  source.binlog.gtid.empty() ? void(out += kNullBranch)
                             : avro::AppendBytes(out += kValueBranch, source.binlog.gtid);
  avro::AppendBytes(out, place.file);
  AppendUnsigned(out, place.position);
  AppendUnsigned(out, event.row);
  const bool has_thread = source.statement && event.operation != 't';
  AppendOptional(out, has_thread, has_thread ? source.statement->thread_id : 0);
  out += kNullBranch;  // query
}

[[noreturn]] void ThrowMisfit(const Table& table, const AvroField& field) {
  const TableSchema& schema = *table.plan.schema;
  throw Error(kUnsupportedValue,
              "a row of {} has a value in {} that its Avro schema has no form for",
              schema.name.ToString(), schema.columns[field.column()].name);
}

}  // namespace

void AvroEventWriter::Time::Set(WallTime now) {
  if (time == now) return;
  time = now;
  const std::chrono::microseconds micros = now.time_since_epoch();
  millis.clear();
  finer.clear();
  avro::AppendLong(millis, std::chrono::floor<Duration>(micros).count());
  AppendOptional(finer, true, micros.count());
  AppendOptional(finer, true, static_cast<std::uint64_t>(micros.count()) * 1000);
}

std::string_view AvroEventWriter::WriteKey(std::string& out, const Table& table, RowView row) {
  Recycle(out);
  out += table.avro->rows.key.frame;
  for (const AvroField& field : table.avro->key_fields) {
    if (!field.Append(out, row, scratch_)) ThrowMisfit(table, field);
  }
  return out;
}

std::string_view AvroEventWriter::WriteValue(std::string& out, const Table& table,
                                             const AvroEvent& event) {
  const AvroTable& avro = *table.avro;
  Recycle(out, {.before = event.before, .after = event.after});
  out += avro.rows.value.frame;
  out += event.before.empty() ? kNullBranch : kValueBranch;
  if (!event.before.empty()) {
    // A repair has its old row from the topic, where the columns may have had other types.
    for (const AvroField& field : avro.fields) {
      if (!field.Append(out, event.before, scratch_)) out += field.stand_in();
    }
  }
  out += event.after.empty() ? kNullBranch : kValueBranch;
  if (!event.after.empty()) {
    for (const AvroField& field : avro.fields) {
      if (!field.Append(out, event.after, scratch_)) ThrowMisfit(table, field);
    }
  }
  AppendSource(out, avro, event);
  if (event.transaction.empty()) {
    out += kNullBranch;
  } else if (!avro::AppendFromJson(out, *avro.transaction_block, event.transaction)) {
    throw Error(kInternalError, "a transaction's block does not fit its Avro schema");
  }
  avro::AppendBytes(out, {&event.operation, 1});
  sent_.Set(event.context.sent_at);
  return (out += kValueBranch).append(sent_.millis).append(sent_.finer);
}

void AvroEventWriter::AppendSource(std::string& out, const AvroTable& table,
                                   const AvroEvent& event) {
  const ChangeContext& context = event.context;
  committed_.Set(context.source.committed_at);
  out.append(table.source_start).append(committed_.millis);
  // It has a default, so its first branch is the string.
  avro::AppendBytes(out += '\0', SnapshotMark(context));
  out += table.source_database;
  if (table.engine == Engine::kMysql) {
    (out += kNullBranch).append(committed_.finer).append(table.source_table);
    return AppendBinlogFields(out, event);
  }
  const std::uint64_t lsn = context.OrChunk(event.change.log_position);
  AppendSequence(out, context.source, lsn);
  out.append(committed_.finer).append(table.source_table);
  AppendOptional(out, context.origin == Origin::kStream, context.source.xid);
  AppendOptional(out, true, lsn);
  out.append(3, kNullBranch);  // xmin, origin and origin_lsn
}

}  // namespace vastcdc::debezium
