#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/state/schema.h"

namespace vastcdc::tail {

// What a person would type for a value that is in one of Debezium's forms: a decimal in base64, or
// a date or a timestamp as a count. Without a `type`, a decimal must have its scale or be whole.
[[nodiscard]] std::vector<std::string> TypedTextsOf(std::string_view json, const ColumnType* type);

}  // namespace vastcdc::tail
