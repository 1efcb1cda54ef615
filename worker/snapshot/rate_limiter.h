#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/base/clock.h"

namespace vastcdc::snapshot {

// Spaces chunks out to a rate of rows, if there is one. Time that was spent otherwise earns no
// burst.
class RateLimiter {
 public:
  explicit RateLimiter(std::optional<std::uint64_t> rows_per_second) : rate_(rows_per_second) {}

  // A tenth of a second's worth, so that the rate is even.
  [[nodiscard]] std::size_t ChunkRows(std::size_t most) const {
    return rate_ ? std::clamp<std::size_t>(*rate_ / 10, 1, most) : most;
  }
  [[nodiscard]] bool Allows(Instant now) const { return now >= next_; }
  void Charge(std::uint64_t rows, Instant now) {
    constexpr Duration kSlack = 50ms;  // Makes up for the time that a read takes.
    if (rate_) next_ = std::max(next_, now - kSlack) + rows * std::chrono::nanoseconds(1s) / *rate_;
  }

 private:
  std::optional<std::uint64_t> rate_;
  Instant next_;
};

}  // namespace vastcdc::snapshot
