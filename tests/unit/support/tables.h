#pragma once

#include <string>
#include <vector>

#include "common/state/schema.h"

namespace vastcdc {

inline Column NumberedColumn(std::int32_t number, std::string name,
                             ColumnType type = {TypeKind::kInt32}) {
  return {.name = std::move(name), .type = std::move(type), .number = number};
}

// The table s.t, whose first column is its key.
inline TableSchema KeyedTable(std::vector<Column> columns, TableId id = 1) {
  return {{"s", "t"}, std::move(columns), {0}, id};
}

}  // namespace vastcdc
