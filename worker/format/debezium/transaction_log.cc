#include "worker/format/debezium/transaction_log.h"

#include "worker/format/debezium/avro_table.h"
#include "worker/format/debezium/binlog_source.h"
#include "worker/format/number_text.h"

namespace vastcdc::debezium {

TransactionLog::TransactionLog(const DebeziumSpec& options, Engine engine)
    : engine_(engine),
      topic_(TopicOf(options)),
      key_wrapper_(TransactionKeyNode(), options.key_schemas && !options.avro),
      value_wrapper_(TransactionValueNode(), options.schemas && !options.avro) {}

void TransactionLog::AppendBlock(std::string& out, const Tally& table, std::uint64_t ahead,
                                 const SourceInfo& source, std::uint64_t lsn) const {
  AppendId(out += '{', source, lsn);
  AppendNumber(out += R"(,"total_order":)", events_ + ahead + 1);
  AppendNumber(out += R"(,"data_collection_order":)", table.second + ahead + 1);
  out += '}';
}

void TransactionLog::Count(Tally& table, std::uint64_t events, std::uint64_t lsn,
                           const ChangeContext& context, RecordOutput& output) {
  if (events_ == 0) {
    Start("BEGIN", context.source, lsn);
    value_ += R"(,"event_count":null,"data_collections":null)";
    Send(context, output);
  }
  if (table.second == 0) touched_.push_back(&table);
  table.second += events;
  events_ += events;
}

void TransactionLog::End(const ChangeContext& context, RecordOutput& output) {
  if (events_ == 0) return;
  Start("END", context.source, context.position.sequence);
  AppendNumber(value_ += R"(,"event_count":)", std::exchange(events_, 0));
  value_ += R"(,"data_collections":[)";
  for (Tally* table : touched_) {
    value_.append(R"({"data_collection":)").append(table->first);
    AppendNumber(value_ += R"(,"event_count":)", std::exchange(table->second, 0));
    value_ += "},";
  }
  value_.back() = ']';
  touched_.clear();
  Send(context, output);
}

void TransactionLog::AppendId(std::string& out, const SourceInfo& source, std::uint64_t lsn) const {
  out += R"("id":)";
  if (engine_ == Engine::kMysql) return AppendBinlogTransactionId(out, source);
  AppendNumber(out += '"', source.xid);
  AppendNumber(out += ':', lsn);
  out += '"';
}

void TransactionLog::Start(std::string_view status, const SourceInfo& source, std::uint64_t lsn) {
  AppendId(key_.assign(key_wrapper_.before).append("{"), source, lsn);
  key_.append("}").append(key_wrapper_.after);
  value_.assign(value_wrapper_.before).append(R"({"status":")").append(status).append("\",");
  AppendId(value_, source, lsn);
}

void TransactionLog::Send(const ChangeContext& context, RecordOutput& output) {
  const auto time = std::chrono::floor<Duration>(context.source.committed_at.time_since_epoch());
  AppendNumber(value_ += R"(,"ts_ms":)", time.count());
  value_.append("}").append(value_wrapper_.after);
  if (avro_ != nullptr) {
    avro_->key.Rewrite(key_, scratch_);
    avro_->value.Rewrite(value_, scratch_);
  }
  Record record = context.RecordAt(topic_);
  record.key = key_;
  record.value = value_;
  output.Write(record);
}

}  // namespace vastcdc::debezium
