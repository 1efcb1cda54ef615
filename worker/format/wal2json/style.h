#pragma once

#include <string>

#include "common/spec/pipeline.h"
#include "worker/format/time_zone.h"
#include "worker/model/change.h"

namespace vastcdc::wal2json {

// How both versions write values. Each function appends JSON.
struct Style {
  Wal2jsonSpec options;
  TimeZone zone;

  // `value` must be known.
  void AppendValue(std::string& out, const ColumnType& type, const Value& value) const;
  void AppendTime(std::string& out, WallTime time) const;
};

void AppendLsn(std::string& out, std::uint64_t lsn);
// "schema" and "table", each after a comma.
[[nodiscard]] std::string TableMembers(const TableName& name);
[[nodiscard]] std::string TypeNameOf(const ColumnType& type);
// The key's columns, in the table's order.
[[nodiscard]] std::vector<std::size_t> KeyInColumnOrder(const TableSchema& schema);

// The plugin leaves out a large value that an update left alone, though the old row may have it.
[[nodiscard]] inline bool IsInNewRow(const Change& change, std::size_t column) {
  const Value& value = change.after[column];
  return value.known() && !(value.from_old_row && change.operation == Operation::kUpdate);
}

}  // namespace vastcdc::wal2json
