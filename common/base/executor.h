#pragma once

#include <functional>
#include <memory>

#include "common/base/clock.h"

namespace vastcdc {

// Runs jobs one at a time, in order. Its destructor waits for the running job and drops the rest.
class Executor {
 public:
  // Periodic work between the jobs. It gets the time, and returns when it is due again.
  using Tick = std::function<Instant(Instant)>;

  virtual ~Executor() = default;

  // It does not wait. Neither a job nor the tick may throw.
  virtual void Post(std::function<void()> job) = 0;
};

// A simulation passes its own, and so decides when each job runs.
using ExecutorFactory = std::function<std::unique_ptr<Executor>(Executor::Tick)>;

[[nodiscard]] std::unique_ptr<Executor> NewThreadExecutor(Executor::Tick tick);

}  // namespace vastcdc
