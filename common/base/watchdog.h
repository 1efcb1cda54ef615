#pragma once

#include <atomic>

#include "common/base/clock.h"

namespace vastcdc {

// Tells whether the thread that made it still gets anywhere. That thread must also destroy it, and
// may have one at a time. Any thread may read it.
class Watchdog {
 public:
  Watchdog();
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  // The calling thread has made a turn, and will make its next after at most `wait`. On a thread
  // without a Watchdog it does nothing.
  static void Reset(Duration wait = 0ms);

  // For how long the next turn has been due.
  [[nodiscard]] Duration Overdue(Instant now) const;

 private:
  std::atomic<Instant> due_ = Now();
};

}  // namespace vastcdc
