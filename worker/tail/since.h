#pragma once

#include <optional>
#include <string_view>

#include "common/base/clock.h"

namespace vastcdc::tail {

// A duration before `now`, such as 2h or 1d12h, or a time with its offset from UTC.
[[nodiscard]] std::optional<WallTime> ParseSince(std::string_view text, WallTime now);

}  // namespace vastcdc::tail
