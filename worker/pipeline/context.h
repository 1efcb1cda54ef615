#pragma once

#include <stop_token>

#include "common/db/postgres/client/login_gate.h"
#include "common/spec/pipeline.h"
#include "worker/checkpoint/store.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

struct RunOptions {
  bool to_stdout = false;
  bool exit_when_caught_up = false;
  bool stay_up = false;  // After a failure that needs a person, try again now and then.
};

// What outlives an attempt.
struct WorkerContext {
  const Pipeline& pipeline;
  SecretReader secrets;
  CheckpointStore& store;
  StatusTracker& tracker;
  std::stop_token shutdown;  // Within an attempt, `abort` stops it too.
  RunOptions options;

  db::LoginGate login_gate;
  int patience = 1;  // See StreamOptions.
  // The open gap has its new slot. Making yet another would widen the gap.
  bool slot_renewed = false;
  std::stop_token abort;  // The attempt must let go of the slot, without waiting for Kafka.
};

}  // namespace vastcdc
