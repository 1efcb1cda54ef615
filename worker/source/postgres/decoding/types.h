#pragma once

#include <cstdint>
#include <string_view>

#include "common/state/schema.h"

namespace vastcdc::postgres {

// How a MySQL-compatible database changes the meaning of a type's name.
struct TypeTraits {
  bool signed_tinyint = false;
  bool bare_blobs = false;
  bool long_times = false;  // A time goes to 838 hours either way.
};

// By its name in pg_type, since the ids of vendors' types differ between installations.
[[nodiscard]] ColumnType BuiltInType(std::string_view name, std::int32_t modifier,
                                     const TypeTraits& traits);

}  // namespace vastcdc::postgres
