#pragma once

#include <optional>
#include <string>

#include "common/state/schema.h"

namespace vastcdc::debezium {

// The default of a MySQL column as Debezium reads it: a literal without its quotes, bits as their
// digits, and 1970 for the present time. Nothing for NULL and for other expressions.
[[nodiscard]] std::optional<std::string> MysqlDefaultOf(const Column& column);

// That default, as a row would have it. It may not fit the type.
[[nodiscard]] std::optional<std::string> MysqlDefaultText(const Column& column);

}  // namespace vastcdc::debezium
