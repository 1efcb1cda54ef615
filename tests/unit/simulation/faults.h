#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <random>

#include "common/base/error.h"

namespace vastcdc::simulation {

inline constexpr Cause kSimulatedFailure{"SimulatedFailure", Recovery::kRetry, ""};

struct Crash : std::exception {};

// The one source of chance in a simulation. Each call to the source, the sink or the store is a
// step, and one step can be made to go wrong.
class Faults {
 public:
  struct Fault {
    std::size_t step = 0;
    bool crash = true;  // If not, the call fails, and the worker gets to clean up.
  };

  Faults(unsigned seed, std::optional<Fault> fault) : random_(seed), fault_(fault) {}

  void Step() {
    const bool strikes = fault_ && fault_->step == steps_;
    ++steps_;
    if (strikes && !fault_->crash) throw Error(kSimulatedFailure, "step {}", fault_->step);
    crashed_ = crashed_ || strikes;
    // The other threads of a dead process get nowhere either.
    if (crashed_) throw Crash();
  }
  void Restart() { crashed_ = false; }

  [[nodiscard]] bool crashed() const { return crashed_; }
  [[nodiscard]] std::size_t steps() const { return steps_; }
  [[nodiscard]] std::size_t Below(std::size_t limit) { return random_() % limit; }
  [[nodiscard]] bool OneIn(std::size_t count) { return Below(count) == 0; }

 private:
  std::mt19937 random_;
  std::optional<Fault> fault_;
  std::size_t steps_ = 0;
  bool crashed_ = false;
};

}  // namespace vastcdc::simulation
