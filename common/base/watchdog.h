#pragma once

#include <atomic>
#include <thread>

#include "common/base/clock.h"

namespace vastcdc {

// Tells whether the thread that made it still gets anywhere. Any thread may read it.
class Watchdog {
 public:
  // The thread will reset it again after at most `wait`. A call from another thread does nothing,
  // so that a busy helper cannot hide that this one is stuck.
  void Reset(Duration wait = 0ms);

  // For how long the next reset has been due.
  [[nodiscard]] Duration Overdue(Instant now) const;

 private:
  const std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<Instant> due_ = Now();
};

}  // namespace vastcdc
