#pragma once

#include <concepts>
#include <stop_token>

#include "common/base/clock.h"

namespace vastcdc {

// Asks `done` at once, and again after each `pause`. False if `timeout` passed or `stop` came.
bool WaitUntil(const std::predicate auto& done, Duration timeout, Duration pause,
               const std::stop_token& stop = {}) {
  const Instant deadline = Now() + timeout;
  while (!done()) {
    if (Now() >= deadline || !SleepFor(pause, stop)) return false;
  }
  return true;
}

}  // namespace vastcdc
