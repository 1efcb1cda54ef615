#include "operator/controller/observed_state.h"

#include <algorithm>

#include "common/kube/encoding.h"

namespace vastcdc::op {
namespace {

constexpr Duration kMaxRequeueDelay = 10min;
// A pod on a dead node gives no event when its time is up.
constexpr Duration kTerminationPoll = 5s;

bool IsCurrentClaim(const std::optional<Claim>& claim, const ObservedState& observed) {
  return claim && claim->generation == observed.generation() &&
         claim->on_next_source == observed.desired.on_next_source;
}

void AddJobResults(const ObservedState& observed, const ReconcileState& state, PlanInput& input) {
  const auto succeeded = [&](Job job) {
    const ReconcileState::LastRun* run = state.LastRunOf(job, observed.generation());
    return run != nullptr && !run->failure;
  };
  input.claim_granted = IsCurrentClaim(state.granted, observed);
  input.provisioned = succeeded(Job::kProvision);
  input.deprovisioned = succeeded(Job::kDeprovision);
  input.running = state.running;
  for (const auto& [job, run] : state.runs) {
    if (run.generation == observed.generation() && observed.now < run.due) {
      input.not_due.insert(job);
    }
  }
  if (const auto& pipeline = observed.desired.pipeline; pipeline && state.usage) {
    input.over_wal_limit =
        state.usage->retained_bytes > pipeline->source.slot.wal_limit.value_or(UINT64_MAX);
  }
}

void AddCronJob(const ObservedState& observed, const ReconcileState& state, PlanInput& input) {
  const ObservedObjects& objects = observed.objects;
  input.wants_cron_job = VerifyScheduleOf(observed.resource()).has_value();
  input.has_cron_job = std::ranges::any_of(
      kVerifyResources, [&](OwnedResource owned) { return objects.resources.contains(owned); });
  input.cron_job_active = objects.resources.contains(OwnedResource::kCronJob) &&
                          !objects.owned(OwnedResource::kCronJob).suspended;
  input.cron_job_current = std::ranges::all_of(
      kVerifyResources, [&](OwnedResource owned) { return IsCurrent(owned, observed, state); });
}

}  // namespace

std::int64_t ObservedState::generation() const {
  return kube::IntegerAt(resource(), {"metadata", "generation"}).value_or(0);
}

void TrackWorker(const ObservedState& observed, ReconcileState& state) {
  const std::string reported_at =
      kube::TextAt(observed.resource(), {"status", "worker", "reportedAt"});
  bool measure_now = false;
  if (reported_at != state.reported_at) {
    state.report_received_at = observed.now;
    // The first that this process sees may be from long ago.
    const auto written = kube::ParseTime(reported_at);
    if (state.reported_at.empty() && written && *written < observed.wall) {
      state.report_received_at -= observed.wall - *written;
    }
    state.reported_at = reported_at;
    // The worker has made a new slot.
    measure_now = state.usage && !state.usage->usable &&
                  kube::TextAt(observed.resource(), {"status", "worker", "state"}) == "Streaming";
  }

  // A measurement also renews the copy of the credentials, and pods go first when a namespace does.
  std::string pods;
  for (const ObservedPod& pod : observed.objects.pods) {
    pods += pod.uid + (pod.terminating() ? "-" : "+");
  }
  if (std::exchange(state.pods, pods) != pods) measure_now = true;
  const auto measured = state.runs.find(Job::kMeasure);
  if (measure_now && measured != state.runs.end()) measured->second.due = observed.now;
}

bool IsCurrent(OwnedResource owned, const ObservedState& observed, const ReconcileState& state) {
  const auto applied = state.applied.find(owned);
  return applied != state.applied.end() && observed.desired.resources.contains(owned) &&
         applied->second.sent == DigestOf(observed.desired.resources.at(owned)) &&
         applied->second.stored == observed.objects.owned(owned).digest;
}

PlanInput PlanInputOf(const ObservedState& observed, const ReconcileState& state) {
  const Json& resource = observed.resource();
  const ObservedObjects& objects = observed.objects;
  const std::optional<Claim> claim = RecordedClaim(resource);
  // Read from the resource itself, so that pausing and deleting work for a spec that is refused.
  const Json source = ValueAt(resource, {"spec", observed.desired.source_field()});
  PlanInput input{.deleting = IsTerminating(resource) || observed.namespace_ending,
                  .has_finalizer = HasFinalizer(resource),
                  .valid = !observed.desired.refusal,
                  .source_valid = observed.desired.pipeline.has_value(),
                  .paused = ValueAt(resource, {"spec", "paused"}) == true,
                  .retain = kube::TextAt(source, {"slot", "deletionPolicy"}) == "Retain",
                  .manages_source = ValueAt(source, {"slot", "manage"}) != false ||
                                    ValueAt(source, {"publication", "manage"}) != false,
                  .claimed = claim.has_value(),
                  .verified = IsCurrentClaim(claim, observed),
                  .has_checkpoint = objects.resources.contains(OwnedResource::kCheckpoint),
                  .stream_started = objects.checkpoint().stream_started,
                  .has_deployment = objects.resources.contains(OwnedResource::kDeployment),
                  .scaled_up = objects.deployment().replicas > 0,
                  .has_pods = !objects.LivePods(observed.wall).empty(),
                  .worker_current = std::ranges::all_of(kWorkerResources, [&](OwnedResource owned) {
                    return IsCurrent(owned, observed, state);
                  })};
  AddCronJob(observed, state, input);
  AddJobResults(observed, state, input);
  return input;
}

Instant NextReconcile(const ObservedState& observed, const ReconcileState& state) {
  Instant next = observed.now + kMaxRequeueDelay;
  const auto consider = [&](Instant time) {
    if (time > observed.now) next = std::min(next, time);
  };
  for (const auto& [job, run] : state.runs) consider(run.due);
  consider(state.report_received_at + kReportTimeout);
  for (const ObservedPod& pod : observed.objects.LivePods(observed.wall)) {
    consider(observed.now + (pod.terminating() ? kTerminationPoll : kReportTimeout));
  }
  return next;
}

}  // namespace vastcdc::op
