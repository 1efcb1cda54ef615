#include "worker/tail/since.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"

namespace vastcdc::tail {
namespace {

constexpr std::chrono::seconds kGreatestAge = std::chrono::years(1000);

std::optional<std::chrono::seconds> ParseAge(std::string_view text) {
  static const std::map<char, std::chrono::seconds> units{
      {'s', 1s}, {'m', 1min}, {'h', 1h}, {'d', 24h}};
  std::chrono::seconds age{};
  while (!text.empty()) {
    const std::size_t end = text.find_first_not_of("0123456789");
    if (end == text.npos || !units.contains(text[end])) return std::nullopt;
    const auto count = ParseInteger<std::uint32_t>(text.substr(0, end));
    if (!count) return std::nullopt;
    age = std::min(age + *count * units.at(text[end]), kGreatestAge);
    text.remove_prefix(end + 1);
  }
  return age;
}

}  // namespace

std::optional<WallTime> ParseSince(std::string_view text, WallTime now) {
  if (text.empty()) return std::nullopt;
  if (const auto age = ParseAge(text)) return std::max(now - *age, WallTime());
  // cctz also takes words such as "infinite-past", and years that overflow.
  if (text.find_first_not_of("0123456789") != 4) return std::nullopt;
  for (const char* form : {"%Y-%m-%dT%H:%M:%E*S %Ez", "%Y-%m-%d %H:%M:%E*S %Ez",
                           "%Y-%m-%dT%H:%M %Ez", "%Y-%m-%d %H:%M %Ez"}) {
    WallTime time;
    if (cctz::parse(form, std::string(text), cctz::utc_time_zone(), &time)) {
      return std::max(time, WallTime());
    }
  }
  return std::nullopt;
}

}  // namespace vastcdc::tail
