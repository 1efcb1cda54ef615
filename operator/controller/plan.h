#pragma once

#include <optional>
#include <set>

#include "operator/source/job.h"

// What to do next for one pipeline. There is no I/O and no clock here, and each step can be
// repeated, so after a crash at any point, observing again leads to the right step.
namespace vastcdc::op {

// A write to the API server.
enum class Step {
  kAddFinalizer,
  kRecordClaim,
  kCreateCheckpoint,
  kApplyWorker,
  kStopWorker,
  kDeleteWorker,
  kApplyCronJob,
  kSuspendCronJob,
  kDeleteCronJob,
  kDeleteCheckpoint,
  kForgetClaim,
  kRelease,
};

struct PlanInput {
  // The resource.
  bool deleting = false;
  bool has_finalizer = false;
  bool valid = false;
  bool source_valid = false;  // Enough to measure and drop the slot, even if the rest is not.
  bool paused = false;
  bool retain = false;
  bool wants_cron_job = false;  // verify.schedule is set.
  bool manages_source = false;  // The slot, the publication or both.
  bool claimed = false;         // The status has a claim...
  bool verified = false;        // ...made for the present spec.

  // Its objects.
  bool has_checkpoint = false;
  bool stream_started = false;  // A position is stored, or is known to have been.
  bool has_deployment = false;
  bool scaled_up = false;
  bool has_pods = false;
  bool worker_current = false;    // Account, rights and Deployment are as the spec asks.
  bool has_cron_job = false;      // Or its account or rights.
  bool cron_job_active = false;   // It exists, and is not suspended.
  bool cron_job_current = false;  // It, its account and its rights are as the spec asks.

  // What jobs have found since the operator started.
  bool claim_granted = false;  // For the present spec.
  bool provisioned = false;
  bool over_wal_limit = false;
  bool deprovisioned = false;
  std::optional<Job> running;
  std::set<Job> not_due;
};

[[nodiscard]] std::optional<Step> NextStep(const PlanInput& input);
// The job that the pipeline cannot go on without, whether or not it can start now.
[[nodiscard]] std::optional<Job> AwaitedJob(const PlanInput& input);
[[nodiscard]] std::optional<Job> NextJob(const PlanInput& input);

}  // namespace vastcdc::op
