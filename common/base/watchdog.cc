#include "common/base/watchdog.h"

#include <algorithm>

namespace vastcdc {

void Watchdog::Reset(Duration wait) {
  if (std::this_thread::get_id() == owner_) due_.store(Now() + wait, std::memory_order_relaxed);
}

Duration Watchdog::Overdue(Instant now) const {
  return std::max(std::chrono::floor<Duration>(now - due_.load()), Duration::zero());
}

}  // namespace vastcdc
