#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/clock.h"

// How Kubernetes writes times and the parts of a URL.
namespace vastcdc::kube {

// "2024-03-01T12:00:00Z", as in conditions, events and metadata.
[[nodiscard]] std::string FormatTime(WallTime time);
// "2024-03-01T12:00:00.000000Z", as in a Lease.
[[nodiscard]] std::string FormatMicroTime(WallTime time);
// Any time of RFC 3339.
[[nodiscard]] std::optional<WallTime> ParseTime(std::string_view text);

// For one path segment or one query value.
[[nodiscard]] std::string UrlEncode(std::string_view text);

}  // namespace vastcdc::kube
