#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/base/backoff.h"
#include "common/base/error.h"
#include "common/spec/pipeline.h"
#include "operator/claims.h"
#include "operator/plan.h"

namespace vastcdc::op {

struct SlotUsage {
  bool usable = false;  // It exists, and the server has not invalidated it.
  std::uint64_t retained_bytes = 0;
};

// All that a job needs, copied so that it can run on another thread.
struct JobOrder {
  Job job = Job::kVerify;
  Pipeline pipeline;
  std::int64_t generation = 0;
  std::string cluster_name;
  bool newcomer = false;  // It has neither a claim nor a worker.
  bool resumes = false;   // A retained checkpoint may be this slot's.
  std::string system_id;  // Of the recorded claim, if any.
};

struct JobResult {
  std::optional<Error> failure;
  std::optional<Claim> claim;
  std::optional<SlotUsage> usage;
  std::string undropped;  // Why a deletion has left the slot, if it may have.
};

// What the operator knows of a pipeline beyond the API server's objects. Losing it costs only some
// repeated checks.
struct Memory {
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

  void Absorb(const JobOrder& order, const JobResult& result, Instant now);
  // Null if the job has not run for this generation.
  [[nodiscard]] const LastRun* LastRunOf(Job job, std::int64_t generation) const;

  std::optional<Job> running;
  std::map<Job, LastRun> runs;
  std::optional<Claim> granted;
  std::optional<SlotUsage> usage;
  std::map<Part, Applied> applied;
  std::string undropped;
  bool released = false;  // The deletion has run its course.

  std::string pods;         // The worker's pods and their states, when last seen.
  std::string reported_at;  // Of the worker's last report...
  Instant heard_at;         // ...and when it came by our clock, since the worker's may differ.
};

// How long retained WAL may go unmeasured: the nearer a threshold, the sooner.
[[nodiscard]] Duration MeasureInterval(const Pipeline& pipeline, std::uint64_t retained_bytes);

}  // namespace vastcdc::op
