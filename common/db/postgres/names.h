#pragma once

#include <cstdint>
#include <string>

#include "common/base/table_name.h"

// How the server's objects are referred to.
namespace vastcdc::db {

using Oid = std::uint32_t;
inline constexpr Oid kFirstUserOid = 16384;

// For SQL, whether run or printed: control characters become Unicode escapes. The replication
// grammar, a plugin's options and pg_hba.conf have no such escapes.
[[nodiscard]] std::string QuoteName(const std::string& name);
[[nodiscard]] std::string QuoteName(const TableName& name);

}  // namespace vastcdc::db
