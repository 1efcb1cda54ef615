#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "common/base/clock.h"

namespace vastcdc::postgres {

// How long to pause after a read. A WAL sender sends each message by itself, and a packet costs it
// several times what decoding a row does. While TCP's window is closed, its kernel joins the
// messages instead. So the faster they come, the longer the pause.
class ReadPacer {
 public:
  // `closes_window` says whether a pause can do that. If not, it only saves waking us.
  explicit ReadPacer(bool closes_window) : longest_(closes_window ? 20ms : kShortest) {}

  [[nodiscard]] Duration PauseAfter(std::size_t bytes, Instant now) {
    gathered_ += bytes;
    if (bytes >= kBacklogBytes) was_short_ = false;
    if (bytes >= kBacklogBytes || bytes == 0) return 0ms;
    // One short read may only have been quicker than the network.
    if (!std::exchange(was_short_, true)) return kShortest;
    const std::chrono::duration<double> passed = now - std::exchange(since_, now);
    const double rate = static_cast<double>(std::exchange(gathered_, 0)) /
                        std::max(passed.count(), Seconds(kShortest));
    const Duration pause(static_cast<Duration::rep>(rate / kRatePerMillisecond));
    was_short_ = pause <= kShortest;
    return std::clamp(pause, kShortest, longest_);
  }

 private:
  static constexpr Duration kShortest = 1ms;
  // A read of this much means that more is waiting already.
  static constexpr std::size_t kBacklogBytes = 48 << 10;
  // In bytes a second. So a few thousand transactions a second still get the shortest pause.
  static constexpr double kRatePerMillisecond = 1.5e6;

  const Duration longest_;
  Instant since_;
  std::size_t gathered_ = 0;
  bool was_short_ = false;
};

}  // namespace vastcdc::postgres
