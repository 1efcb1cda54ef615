#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

namespace vastcdc {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
// For deadlines. Logic that depends on time takes an Instant as an argument, so tests can set it.
using Instant = std::chrono::steady_clock::time_point;
// For times that are shown or stored.
using WallTime = std::chrono::sys_time<std::chrono::microseconds>;

[[nodiscard]] inline Instant Now() { return std::chrono::steady_clock::now(); }
[[nodiscard]] inline WallTime WallNow() {
  return std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
}
// Rounded up, and zero once the deadline has passed.
[[nodiscard]] Duration TimeUntil(Instant deadline);
[[nodiscard]] inline double Seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// Returns false if it was cut short by `stop`.
bool SleepFor(Duration duration, const std::stop_token& stop);

}  // namespace vastcdc
