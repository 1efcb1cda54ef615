#include "common/kube/encoding.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <cstdint>

#include "common/base/text.h"

namespace vastcdc::kube {

std::string FormatTime(WallTime time) {
  return cctz::format("%E4Y-%m-%dT%H:%M:%SZ", time, cctz::utc_time_zone());
}

std::string FormatMicroTime(WallTime time) {
  return cctz::format("%E4Y-%m-%dT%H:%M:%E6SZ", time, cctz::utc_time_zone());
}

std::optional<WallTime> ParseTime(std::string_view text) {
  WallTime time;
  if (!cctz::parse("%E4Y-%m-%dT%H:%M:%E*S%Ez", std::string(text), cctz::utc_time_zone(), &time)) {
    return std::nullopt;
  }
  return time;
}

std::string UrlEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (IsAlphanumeric(c) || c == '-' || c == '.' || c == '_') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<std::uint8_t>(c));
    }
  }
  return encoded;
}

}  // namespace vastcdc::kube
