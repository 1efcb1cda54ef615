#pragma once

#include <string>
#include <string_view>

#include "common/state/schema.h"
#include "worker/format/time_zone.h"

namespace vastcdc {

// Appends, as a JSON string, what Canal would print for the value in a MySQL column of
// CanalTypeOf(type). A value that MySQL has no form for keeps the server's text.
// `text` must have passed FitsType.
void AppendCanalValue(std::string& out, const ColumnType& type, std::string_view text,
                      const TimeZone& zone);

}  // namespace vastcdc
