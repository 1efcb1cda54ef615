#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "common/base/error.h"
#include "common/base/watchdog.h"

namespace vastcdc {

// What code that waits or works for long owes its caller. The default never ends a wait.
struct WaitContext {
  std::stop_token stop;
  Watchdog* watchdog = nullptr;
  std::function<void(const std::optional<Error>&)> on_stall;
  // After it, a wait for Kafka fails with KafkaUnreachable.
  std::optional<Instant> deadline;

  // Says that the thread is alive, and will say so again after at most `wait`.
  void ResetWatchdog(Duration wait = 0ms) const {
    if (watchdog != nullptr) watchdog->Reset(wait);
  }
  // Call it now and then. It resets the watchdog, and throws Interrupted after a stop.
  void Check() const {
    ResetWatchdog();
    if (stop.stop_requested()) throw Error(kInterrupted, "the wait was given up");
  }
  // With the reason once a wait has become long, and with nothing when it is over.
  void ReportStall(const std::optional<Error>& reason) const {
    if (on_stall) on_stall(reason);
  }
};

}  // namespace vastcdc
