#pragma once

#include "worker/pipeline/recovery.h"
#include "worker/pipeline/subscription_start.h"

namespace vastcdc {

// What an attempt has found by the time that it owns the stream.
struct StartFacts {
  const Decision& decision;
  const CapturedTables& captured;
  const TopicEnds& ends;
  const std::set<std::string>& lost_topics;
  bool atomic = false;  // As in Sink.
  bool handed_over = false;
  bool drained = false;  // As in Checkpoint.
};

// The decision's next progress, with the tables of each subscription and the snapshots that they
// need. It reports the gaps that it repairs. No other I/O.
[[nodiscard]] Progress PlanStart(const Pipeline& pipeline, const Roster& roster,
                                 const StartFacts& facts, StatusTracker& tracker);

}  // namespace vastcdc
