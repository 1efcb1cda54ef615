#include "common/base/clock.h"

#include <condition_variable>
#include <mutex>

namespace vastcdc {

Duration TimeUntil(Instant deadline) {
  return std::max(std::chrono::ceil<Duration>(deadline - Now()), Duration::zero());
}

bool SleepFor(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace vastcdc
