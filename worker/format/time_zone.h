#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <string>

namespace vastcdc {

// The zone in which a format prints local times. Offsets count east of UTC.
class TimeZone {
 public:
  // Takes an IANA name or an offset such as "+08:00". Throws UnknownTimeZone.
  explicit TimeZone(const std::string& name);

  [[nodiscard]] std::chrono::seconds OffsetAt(std::chrono::sys_seconds instant) const;
  // Without daylight saving, under the zone's latest rules.
  [[nodiscard]] std::chrono::seconds standard_offset() const { return standard_offset_; }

 private:
  cctz::time_zone zone_;
  std::chrono::seconds standard_offset_;
};

}  // namespace vastcdc
