#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/base/bytes.h"
#include "worker/source/mysql/decoding/binary_json.h"
#include "worker/source/mysql/decoding/events.h"
#include "worker/source/mysql/decoding/row_builder.h"

// Table maps and the rows that follow them. The parsers throw BadMessage.
namespace vastcdc::mysql {

struct TableMap {
  struct Column {
    std::uint8_t type = 0;
    std::uint16_t detail = 0;  // A length, or a precision and a scale.
    std::string name;          // Only with binlog_row_metadata = FULL.
  };

  TableName name;
  std::vector<Column> columns;  // Cut short at a type that is not known.
  bool complete = true;
};

// By this, the server names a table within a statement.
[[nodiscard]] std::uint64_t TableNumberOf(const Event& event);
[[nodiscard]] TableMap ParseTableMap(const Event& event);
[[nodiscard]] bool IsRowsEvent(EventType type);

// These two are for a rows event.
[[nodiscard]] Operation OperationOf(const Event& event);
// Without foreign_key_checks, nothing cascades.
[[nodiscard]] bool ChecksForeignKeys(const Event& event);

// What the decoders of a stream share, since there can be thousands of them.
struct RowWorkspace {
  JsonStyle json_style = JsonStyle::kUsual;
  Charsets charsets;
  RowBuilder before;
  RowBuilder after;
  std::string inflated;
};

// Reads the rows of one version of one table.
class RowDecoder {
 public:
  // Nothing unless the definition fits the map. The spec and the workspace must outlive it.
  [[nodiscard]] static std::optional<RowDecoder> For(TableMap map, const TableSpec& spec,
                                                     RowWorkspace& workspace);

  // The changes have no schema. False, with none of them, if the rows lack columns or parts of
  // them.
  [[nodiscard]] bool Decode(const Event& event, const std::function<void(Change&)>& take);

 private:
  RowView ReadRow(ByteReader& in, RowBuilder& row, Change& change);

  std::vector<TableMap::Column> logged_;
  std::vector<ColumnPlan> plans_;  // Any further columns are hidden.
  RowWorkspace* workspace_ = nullptr;
};

}  // namespace vastcdc::mysql
