#pragma once

#include <stop_token>

#include "common/spec/pipeline.h"
#include "worker/checkpoint/store.h"
#include "worker/pipeline/connectors.h"
#include "worker/pipeline/suspensions.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

struct RunOptions {
  bool exit_when_caught_up = false;
  bool stay_up = false;  // After a failure that needs a person, try again now and then.
};

// What outlives an attempt.
struct WorkerContext {
  const Pipeline& pipeline;
  SecretReader secrets;
  Connectors& connectors;
  CheckpointStore& store;
  StatusTracker& tracker;
  Watchdog& watchdog;        // Of the dispatcher's thread.
  std::stop_token shutdown;  // Within an attempt, `abort` stops it too.
  RunOptions options;

  int timeout_factor = 1;    // See StreamOptions.
  bool log_renewed = false;  // See RecoveryInput.
  std::stop_token abort;     // The attempt must let go of the source, without waiting for the sink.

  Suspensions suspensions;

  // Waits that end at `stop`, and that report a stall as the sink's trouble.
  [[nodiscard]] WaitContext WaitsUntil(std::stop_token stop) const {
    return {std::move(stop), &watchdog,
            std::bind_front(&StatusTracker::SetTrouble, &tracker, StatusTracker::Part::kSink)};
  }
};

}  // namespace vastcdc
