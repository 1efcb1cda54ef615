#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/base/backoff.h"
#include "operator/source/job.h"

namespace vastcdc::op {

// What the operator knows of a pipeline beyond the API server's objects. Losing it costs only some
// repeated checks.
struct ReconcileState {
  struct LastRun {
    std::int64_t generation = 0;
    std::optional<Error> failure;
    Instant due;
    Backoff backoff{1s, 15s};
  };
  // The server fills in defaults, so what was sent and what was stored are compared separately.
  struct Applied {
    std::string sent;
    std::string stored;
  };

  void RecordResult(const JobRequest& request, const JobResult& result, Instant now);
  // Null if the job has not run for this generation.
  [[nodiscard]] const LastRun* LastRunOf(Job job, std::int64_t generation) const;

  std::optional<Job> running;
  std::map<Job, LastRun> runs;
  std::optional<Claim> granted;
  std::optional<SlotUsage> usage;
  std::map<OwnedResource, Applied> applied;
  std::string why_slot_remains;
  bool released = false;  // The deletion has run its course.

  std::string pods;            // The worker's pods and their states, when last seen.
  std::string reported_at;     // Of the worker's last report...
  Instant report_received_at;  // ...and when it came by our clock, since the worker's may differ.
};

// How long retained WAL may go unmeasured: the nearer a threshold, the sooner.
[[nodiscard]] Duration MeasureInterval(const Pipeline& pipeline, std::uint64_t retained_bytes);

}  // namespace vastcdc::op
