#pragma once

#include <string>

#include "common/state/schema.h"

namespace vastcdc {

// The MySQL type that a column is shown as.
struct CanalType {
  std::string mysql_type;
  int sql_type = 0;  // A constant of java.sql.Types.
};

[[nodiscard]] CanalType CanalTypeOf(const ColumnType& type);

// Whether a kBits column fits MySQL's bit type, whose values are numbers.
[[nodiscard]] inline bool BitsAreNumber(const ColumnType& type) {
  return type.length && *type.length <= 64;
}

[[nodiscard]] inline int MoneyScale(const ColumnType& type) { return type.scale.value_or(2); }

}  // namespace vastcdc
