#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/state/schema.h"

namespace vastcdc {

// The MySQL type that a column is shown as.
struct CanalType {
  std::string mysql_type;
  int sql_type = 0;  // A constant of java.sql.Types.
  // Canal gives some values another code: null, and a number that Java's signed type cannot hold.
  std::optional<int> null_sql_type;
  std::string_view most_signed;  // Empty unless the type is unsigned.
  int wider_sql_type = 0;

  [[nodiscard]] bool varies() const { return null_sql_type || !most_signed.empty(); }
  // `value` is null or a JSON string, and empty if it is not known.
  [[nodiscard]] int SqlTypeOf(std::string_view value) const;
};

// The type of a column that MySQL declares so. Its code varies as Canal's does, unless `sql_type`
// is not the usual one.
[[nodiscard]] CanalType DeclaredCanalType(const std::string& declared, int sql_type);

[[nodiscard]] CanalType CanalTypeOf(const ColumnType& type);

// Whether a kBits column fits MySQL's bit type, whose values are numbers.
[[nodiscard]] inline bool BitsAreNumber(const ColumnType& type) {
  return type.length && *type.length <= 64;
}

[[nodiscard]] inline int MoneyScale(const ColumnType& type) { return type.scale.value_or(2); }

}  // namespace vastcdc
