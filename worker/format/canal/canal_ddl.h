#pragma once

#include <array>
#include <string_view>

#include "common/base/text.h"
#include "worker/format/format.h"

namespace vastcdc {

// How Canal's two forms name a kind of DDL.
struct CanalDdlType {
  std::string_view name;
  int event_type = 0;
};

// In the order of DdlStatement::Type.
inline constexpr std::array<CanalDdlType, 7> kCanalDdlTypes{{{"CREATE", 4},
                                                             {"ALTER", 5},
                                                             {"ERASE", 6},
                                                             {"TRUNCATE", 8},
                                                             {"RENAME", 9},
                                                             {"CINDEX", 10},
                                                             {"DINDEX", 11}}};

[[nodiscard]] inline const CanalDdlType& CanalTypeOf(DdlStatement::Type type) {
  return kCanalDdlTypes.at(static_cast<std::size_t>(type));
}

inline constexpr std::string_view kCreateIfMissing = "CREATE TABLE IF NOT EXISTS ";

[[nodiscard]] inline DdlStatement TruncateStatement(const TableName& table) {
  return {DdlStatement::Type::kTruncate, table, "", "TRUNCATE TABLE " + Quote(table.table, '`')};
}

}  // namespace vastcdc
