#pragma once

#include <compare>
#include <string>

namespace vastcdc {

// A table's name exactly as the catalog spells it, in UTF-8.
struct TableName {
  std::string schema;
  std::string table;

  // For people: schema.table, with quotes where a part is not plain lower case.
  [[nodiscard]] std::string ToString() const;
  friend auto operator<=>(const TableName&, const TableName&) = default;
};

}  // namespace vastcdc
