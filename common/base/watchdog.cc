#include "common/base/watchdog.h"

#include <algorithm>

namespace vastcdc {
namespace {

thread_local Watchdog* pulse_of_thread = nullptr;

}  // namespace

Watchdog::Watchdog() { pulse_of_thread = this; }

Watchdog::~Watchdog() { pulse_of_thread = nullptr; }

void Watchdog::Reset(Duration wait) {
  if (pulse_of_thread == nullptr) return;
  pulse_of_thread->due_.store(Now() + wait, std::memory_order_relaxed);
}

Duration Watchdog::Overdue(Instant now) const {
  return std::max(std::chrono::floor<Duration>(now - due_.load()), Duration::zero());
}

}  // namespace vastcdc
