#include "worker/format/canal/packet_layout.h"

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "worker/format/buffer.h"
#include "worker/format/canal/packet_fields.h"
#include "worker/format/number_text.h"

namespace vastcdc {
namespace {

using protozero::pbf_builder;

template <typename Field>
void AddText(pbf_builder<Field>& message, Field field, std::string_view text) {
  message.add_string(field, text.data(), text.size());
}

template <typename Field>
void AddPair(pbf_builder<Field>& message, Field field, std::string_view key,
             std::string_view value) {
  pbf_builder<packet::Pair> pair(message, field);
  AddText(pair, packet::Pair::kKey, key);
  AddText(pair, packet::Pair::kValue, value);
}

void AddHeader(pbf_builder<packet::Entry>& entry, const TableName& table, int event_type,
               std::size_t rows, const CanalMetadata& metadata) {
  using enum packet::Header;
  pbf_builder<packet::Header> header(entry, packet::Entry::kHeader);
  header.add_int32(kVersion, 1);
  if (const BinlogOrigin& binlog = metadata.binlog(); binlog.file.empty()) {
    header.add_uint64(kLogOffset, metadata.context.position.sequence);
  } else {
    AddText(header, kLogFile, binlog.file);
    header.add_uint64(kLogOffset, metadata.context.source.commit_start - binlog.file_start);
    header.add_uint64(kServerId, binlog.server_id);
  }
  AddText(header, kEncoding, "UTF-8");
  header.add_int64(kExecuteTime, metadata.executed_at());
  header.add_enum(kSourceType, packet::kMysqlSource);
  AddText(header, kSchema, table.schema);
  AddText(header, kTable, table.table);
  header.add_enum(kEventType, event_type);
  if (!metadata.gtid_set().empty()) AddText(header, kGtid, metadata.gtid_set());
  if (rows == 0) return;
  std::string count;  // Too short to be allocated.
  AppendNumber(count, rows);
  AddPair(header, kProperty, "rowsCount", count);
}

// With rows, or else with a statement.
void WritePacket(std::string& out, const TableName& table, int event_type,
                 std::span<const CanalRow> rows, std::string_view sql,
                 const CanalMetadata& metadata) {
  using enum packet::RowChange;
  pbf_builder<packet::Packet> outer(out);
  outer.add_int32(packet::Packet::kVersion, 1);
  outer.add_enum(packet::Packet::kType, packet::kMessagesPacket);
  pbf_builder<packet::Messages> messages(outer, packet::Packet::kBody);
  pbf_builder<packet::Entry> entry(messages, packet::Messages::kEntry);
  AddHeader(entry, table, event_type, rows.size(), metadata);
  entry.add_enum(packet::Entry::kType, packet::kRowDataEntry);
  pbf_builder<packet::RowChange> change(entry, packet::Entry::kRowChange);
  change.add_enum(kEventType, event_type);
  change.add_bool(kIsDdl, !sql.empty());
  for (const CanalRow& row : rows) AddText(change, kRow, row.data);
  if (sql.empty()) return;
  AddText(change, kSql, sql);
  AddText(change, kDdlSchema, table.schema);
}

class PacketLayout final : public CanalLayout {
 public:
  PacketLayout(const TableSchema& schema, const CanalColumns& columns)
      : schema_(schema), columns_(columns), is_key_(schema.columns.size()) {
    for (const std::size_t column : schema.key) is_key_[column] = true;
  }

  CanalRow WriteOne(std::string& out, const Change& change, const CanalMetadata& metadata,
                    CanalBuffers& buffers) const override {
    Recycle(buffers.values, change);
    buffers.cells.AppendRow(buffers.values, columns_, change);
    if (change.operation == Operation::kUpdate) buffers.cells.AppendChanged(buffers.values, change);
    Recycle(buffers.row, change);
    WriteRow(change, buffers);
    const CanalRow row{buffers.row};
    WriteMany(out, {&row, 1}, metadata);
    return row;
  }

  void WriteMany(std::string& out, std::span<const CanalRow> rows,
                 const CanalMetadata& metadata) const override {
    if (metadata.operation == Operation::kTruncate) {
      return WritePacketDdl(out, TruncateStatement(schema_.name), metadata);
    }
    WritePacket(out, schema_.name, packet::EventTypeOf(metadata.operation), rows, "", metadata);
  }

  [[nodiscard]] std::size_t envelope_size() const override {
    return schema_.name.schema.size() + schema_.name.table.size() + kLooseBytes;
  }

 private:
  void WriteRow(const Change& change, CanalBuffers& buffers) const {
    using enum packet::Row;
    const CanalCells& cells = buffers.cells;
    pbf_builder<packet::Row> row(buffers.row);
    for (std::size_t i = 0; i < change.before.size(); ++i) {
      if (!change.before[i].known()) continue;
      const std::string_view former = cells.former(i);
      AddCell(row, kBefore, i, former.empty() ? cells.value(i) : former, /*updated=*/false,
              buffers.text);
    }
    for (std::size_t i = 0; i < change.after.size(); ++i) {
      // Consumers write only what is marked, so a value that may have changed is.
      const bool updated =
          change.before.empty() || !change.before[i].known() || !cells.former(i).empty();
      AddCell(row, kAfter, i, cells.value(i), updated, buffers.text);
    }
    for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
      if (!cells.value(i).empty()) continue;
      AddPair(row, kProperty, packet::kUnloggedProperty, schema_.columns[i].name);
    }
  }

  void AddCell(pbf_builder<packet::Row>& row, packet::Row image, std::size_t column,
               std::string_view value, bool updated, std::string& scratch) const {
    using enum packet::Cell;
    if (value.empty()) return;
    pbf_builder<packet::Cell> cell(row, image);
    if (column > 0) cell.add_uint64(kIndex, column);
    cell.add_int32(kSqlType, columns_.type(column).SqlTypeOf(value));
    AddText(cell, kName, schema_.columns[column].name);
    if (is_key_[column]) cell.add_bool(kIsKey, true);
    if (updated) cell.add_bool(kUpdated, true);
    cell.add_bool(kIsNull, value == "null");
    const std::string_view text = PlainText(value, scratch);
    if (!text.empty()) AddText(cell, kValue, text);
    AddText(cell, kMysqlType, columns_.type(column).mysql_type);
  }

  const TableSchema& schema_;
  const CanalColumns& columns_;
  std::vector<bool> is_key_;
};

}  // namespace

std::unique_ptr<CanalLayout> MakePacketLayout(const TableSchema& schema,
                                              const CanalColumns& columns) {
  return std::make_unique<PacketLayout>(schema, columns);
}

void WritePacketDdl(std::string& out, const DdlStatement& statement,
                    const CanalMetadata& metadata) {
  WritePacket(out, statement.table, CanalTypeOf(statement.type).event_type, {}, statement.sql,
              metadata);
}

}  // namespace vastcdc
