#pragma once

#include "common/base/error.h"
#include "common/spec/pipeline.h"
#include "operator/source/claims.h"

namespace vastcdc::op {

// Work in the database. It runs in the background, one at a time for each pipeline.
enum class Job {
  kVerify,  // Secrets, preflight and the claim, once for each generation.
  kProvision,
  kMeasure,
  kEnforceWalLimit,
  kDeprovision,
};

struct SlotUsage {
  bool usable = false;  // It exists, and the server has not invalidated it.
  std::uint64_t retained_bytes = 0;
};

// All that a job needs, copied so that it can run on another thread.
struct JobRequest {
  Job job = Job::kVerify;
  Pipeline pipeline;
  std::int64_t generation = 0;
  std::string cluster_name;
  bool is_new = false;          // It has neither a claim nor a worker.
  bool resumes = false;         // A retained checkpoint may be this slot's.
  std::string system_id;        // Of the recorded claim, if any.
  bool on_next_source = false;  // This and the next: as in DesiredState.
  std::optional<Pipeline> idle;
};

struct JobResult {
  std::optional<Error> failure;
  std::optional<Claim> claim;
  std::optional<SlotUsage> usage;
  std::string why_slot_remains;  // Why a deletion has left the slot, if it may have.
};

}  // namespace vastcdc::op
