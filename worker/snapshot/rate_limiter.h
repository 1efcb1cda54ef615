#pragma once

#include <algorithm>
#include <cstdint>

#include "common/base/clock.h"

namespace vastcdc::snapshot {

// Spaces rows out to a rate. Time that was spent otherwise earns no burst.
class RateLimiter {
 public:
  explicit RateLimiter(std::uint64_t rows_per_second)
      : spacing_(std::chrono::nanoseconds(1s) / rows_per_second) {}

  // How long to wait before one more row. Waits too short to sleep are saved up.
  [[nodiscard]] Duration Admit(Instant now) {
    constexpr Duration kSlack = 10ms;
    next_ = std::max(next_, now - kSlack) + spacing_;
    return next_ - now > kSlack ? std::chrono::ceil<Duration>(next_ - now) : 0ms;
  }

 private:
  std::chrono::nanoseconds spacing_;
  Instant next_;
};

}  // namespace vastcdc::snapshot
