#include "tests/unit/mysql/binlog_playback.h"

#include "common/base/text.h"
#include "common/spec/manifest.h"

namespace vastcdc::mysql {

const Pipeline& ShopPipeline() {
  static const Pipeline pipeline = ParseManifest(
      "{apiVersion: vastcdc.io/v1, kind: CdcPipeline, metadata: {name: shop}, spec: {source: "
      "{engine: mysql, host: db, user: cdc}, tables: {include: ['shop.*'], exclude: ['shop._*']}, "
      "kafka: {brokers: ['kafka:9092']}}}",
      "p.yaml");
  return pipeline;
}

Catalog CatalogAfter(const std::vector<std::string>& statements) {
  Catalog catalog;
  catalog.charsets["shop"] = "utf8mb4";
  Effects effects;
  for (const std::string& sql : statements) {
    Interpret({sql, "shop"}, ShopPipeline().tables, catalog, effects);
  }
  return catalog;
}

Place PlaceInFirstFile(std::uint64_t position) {
  return {{"binlog.000001", position}, kTestServerId, kTestTime, GtidSet()};
}

std::string RowText(RowView row) {
  std::vector<std::string> texts;
  for (const Value& value : row) {
    texts.emplace_back(value.state == Value::State::kNull ? "NULL" : value.text);
  }
  return Join(texts, "|");
}

BinlogPlayback::BinlogPlayback(const Place& start, Catalog catalog, Dialect dialect) {
  shared_.streamed.Set({std::move(catalog)});
  assembler_.emplace(ShopPipeline(), shared_, start,
                     StatementReader(dialect, {{28, "gbk"}, {45, "utf8mb4"}}), SpoolLimits());
}

void BinlogPlayback::Take(std::string_view bytes) {
  const std::optional<Batch> batch = assembler_->Take(reader_.Read(bytes));
  if (!batch) return;
  end_ = batch->end;
  unlogged_ = {batch->cascades.begin(), batch->cascades.end()};
  if (batch->empty()) return;
  std::vector<std::string> texts;
  Transaction::Cursor cursor(*batch->changes);
  while (const Change* change = cursor.Next()) {
    const char sign = std::string_view("+~-0").at(static_cast<std::size_t>(change->operation));
    const RowView row = change->operation == Operation::kDelete ? change->before : change->after;
    texts.push_back(fmt::format("{}{} {}", sign, change->schema->name.table, RowText(row)));
  }
  transactions_.push_back(Join(texts, ", "));
}

void BinlogPlayback::Rotate(const std::string& file, std::uint64_t position) {
  constexpr std::uint16_t kMadeUp = 0x20;
  Take(EventBytes(EventType::kRotate, Little(position, 8) + file, 0, kMadeUp));
  position_ = position;
  // To a dump from the middle of a file, the server sends its first event without a position.
  position == 4 ? Send(EventType::kFormatDescription, FormatBody(false))
                : Take(EventBytes(EventType::kFormatDescription, FormatBody(false)));
}

void BinlogPlayback::Send(EventType type, std::string_view body, std::uint16_t flags) {
  position_ += kTestHeaderBytes + body.size();
  Take(EventBytes(type, body, position_, flags));
}

void BinlogPlayback::Begin(std::string_view sql) {
  Send(EventType::kGtid, GtidBody(++gtids_));
  Query(sql);
}

void BinlogPlayback::Insert(int id) {
  Send(EventType::kTableMap, TableMapBody("t", "\x03"));
  Send(EventType::kWriteRows, RowsBody(1, '\0' + Little(id, 4)));
}

}  // namespace vastcdc::mysql
