#include "operator/controller/plan.h"

namespace vastcdc::op {
namespace {

bool NeedsDeprovisioning(const PlanInput& input) {
  return !input.retain && input.manages_source && (input.claimed || input.stream_started) &&
         !input.deprovisioned;
}

// Once a stream or a worker exists, a missing slot is a gap, and a new one would hide it.
bool NeedsProvisioning(const PlanInput& input) {
  return !input.stream_started && !input.has_deployment && !input.has_pods && !input.provisioned;
}

std::optional<Step> NextDeletionStep(const PlanInput& input) {
  if (!input.has_finalizer) return std::nullopt;
  if (input.has_deployment) return Step::kDeleteWorker;
  if (input.has_pods || input.running || NeedsDeprovisioning(input)) return std::nullopt;
  if (input.retain) return Step::kRelease;
  // Releasing gives up the credentials, so first remove all that would call for them again.
  if (input.has_checkpoint) return Step::kDeleteCheckpoint;
  return input.claimed ? Step::kForgetClaim : Step::kRelease;
}

std::optional<Step> NextWorkerStep(const PlanInput& input) {
  if (!input.has_finalizer) return Step::kAddFinalizer;
  // Stopping needs neither a valid spec nor the database.
  if (input.scaled_up && (input.paused || input.over_wal_limit)) return Step::kStopWorker;
  if (input.claim_granted && !input.verified) return Step::kRecordClaim;
  if (input.claimed && !input.has_checkpoint) return Step::kCreateCheckpoint;
  // An edit that fails the checks leaves the worker on the last spec that passed.
  if (!input.valid || !input.verified || NeedsProvisioning(input)) return std::nullopt;
  if (input.over_wal_limit || input.running == Job::kEnforceWalLimit) return std::nullopt;
  if (!input.worker_current) return Step::kApplyWorker;
  return std::nullopt;
}

std::optional<Step> NextCronJobStep(const PlanInput& input) {
  if (!input.wants_cron_job && input.has_cron_job) return Step::kDeleteCronJob;
  if (input.paused && input.cron_job_active) return Step::kSuspendCronJob;
  // verify must read the topics with the spec that the worker writes them with.
  if (input.wants_cron_job && input.worker_current && input.verified && !input.cron_job_current) {
    return Step::kApplyCronJob;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Step> NextStep(const PlanInput& input) {
  // The CronJob goes with its owner.
  if (input.deleting) return NextDeletionStep(input);
  // The worker is first, so that a CronJob that the API server refuses cannot hold it up.
  const std::optional<Step> step = NextWorkerStep(input);
  return step ? step : NextCronJobStep(input);
}

std::optional<Job> AwaitedJob(const PlanInput& input) {
  if (!input.has_finalizer || !input.source_valid) return std::nullopt;
  if (input.deleting) {
    // A worker that is still there could make the slot again.
    if (input.has_deployment || input.has_pods || !NeedsDeprovisioning(input)) return std::nullopt;
    return Job::kDeprovision;
  }
  if (input.over_wal_limit) {
    if (input.scaled_up || input.has_pods) return std::nullopt;
    return Job::kEnforceWalLimit;
  }
  if (!input.valid) return std::nullopt;
  if (!input.verified) return input.claim_granted ? std::nullopt : std::optional(Job::kVerify);
  if (input.has_checkpoint && NeedsProvisioning(input)) return Job::kProvision;
  return std::nullopt;
}

std::optional<Job> NextJob(const PlanInput& input) {
  if (input.running) return std::nullopt;
  const std::optional<Job> awaited = AwaitedJob(input);
  if (awaited && !input.not_due.contains(*awaited)) return awaited;
  // Whatever else is stuck, a slot may be holding WAL.
  if (input.source_valid && input.claimed && !input.deleting &&
      !input.not_due.contains(Job::kMeasure)) {
    return Job::kMeasure;
  }
  return std::nullopt;
}

}  // namespace vastcdc::op
