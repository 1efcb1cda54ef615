#include "operator/controller/ready_condition.h"

#include "common/base/text.h"
#include "common/kube/encoding.h"

namespace vastcdc::op {
namespace {

using State = ReadyCondition::State;

ReadyCondition ConditionOfError(const Error& error) {
  return {error.retryable() ? State::kRetrying : State::kStalled, std::string(error.cause().reason),
          std::string(error.message())};
}

std::optional<Error> FailureOf(std::optional<Job> job, const ObservedState& observed,
                               const ReconcileState& state) {
  const ReconcileState::LastRun* run = job ? state.LastRunOf(*job, observed.generation()) : nullptr;
  return run == nullptr ? std::nullopt : run->failure;
}

ReadyCondition ConditionOfDeletion(const ObservedState& observed, const PlanInput& input,
                                   std::optional<Error> failure) {
  if (input.has_deployment || input.has_pods) {
    return {State::kWorking, "Deleting", "Waiting for the worker to stop."};
  }
  if (!failure && !input.source_valid) failure = observed.desired.refusal;
  if (!failure) return {State::kWorking, "Deleting", "Removing the slot and any publication."};
  ReadyCondition ready = ConditionOfError(*failure);
  ready.message = fmt::format(
      "The slot {} cannot be removed: {} To delete the pipeline and leave the slot behind, set "
      "source.slot.deletionPolicy to Retain.",
      kube::TextAt(observed.resource(), {"status", "source", "slot"}), ready.message);
  return ready;
}

ReadyCondition ConditionOfStoppedPod(const ObservedPod& pod) {
  const std::optional<ContainerState::Exit>& ended = pod.worker.last_exit;
  if (ended && ended->reason == "OOMKilled") {
    return {State::kRetrying, "WorkerOutOfMemory",
            "The worker passed its memory limit. Raise worker.resources.limits.memory."};
  }
  if (ended) {
    return {State::kRetrying, "WorkerExited",
            fmt::format("The worker exited with status {}. See `kubectl logs --previous {}`.",
                        ended->code, pod.name)};
  }
  if (!pod.unschedulable.empty()) {
    return {State::kRetrying, "WorkerUnschedulable",
            fmt::format("{} Check worker.resources, nodeSelector, tolerations and affinity.",
                        pod.unschedulable)};
  }
  if (Contains(pod.worker.waiting_reason, "Image")) {
    return {State::kStalled, "WorkerImageUnavailable",
            "The worker's image cannot be pulled. Check the chart's image, worker.image and "
            "imagePullSecrets; the pull Secrets must exist in this namespace."};
  }
  return {State::kWorking, "WorkerStarting",
          fmt::format("Waiting for the pod to start. If this lasts, see `kubectl describe pod {}`.",
                      pod.name)};
}

ReadyCondition ConditionOfReport(const ObservedState& observed, const ReconcileState& state,
                                 const ObservedPod& pod) {
  const Json report = ValueAt(observed.resource(), {"status", "worker"});
  // Both times are from the node's clock.
  const std::optional<WallTime> started = pod.worker.started_at;
  const bool current = kube::TextAt(report, {"revision"}) == observed.desired.revision &&
                       kube::ParseTime(kube::TextAt(report, {"reportedAt"})) >= started;
  const bool silent = current ? observed.now >= state.report_received_at + kReportTimeout
                              : started && observed.wall >= *started + kReportTimeout;
  if (silent) {
    return {State::kRetrying, "WorkerSilent",
            fmt::format("The worker has not reported for over {} s. See `kubectl logs {}`, and "
                        "delete the pod if it hangs.",
                        Seconds(kReportTimeout), pod.name)};
  }
  const std::string reported = current ? kube::TextAt(report, {"state"}) : "";
  if (reported == "Streaming") return {State::kReady, "Streaming", "Changes are being delivered."};
  const std::string reason = kube::TextAt(report, {"lastError", "reason"});
  if ((reported == "Retrying" || reported == "Stalled") && !reason.empty()) {
    return {reported == "Stalled" ? State::kStalled : State::kRetrying, reason,
            kube::TextAt(report, {"lastError", "message"})};
  }
  return {State::kWorking, "WorkerStarting", "Waiting for the worker to connect."};
}

ReadyCondition ConditionOfWorker(const ObservedState& observed, const ReconcileState& state) {
  for (const ObservedPod& pod : observed.objects.LivePods(observed.wall)) {
    if (pod.terminating() || pod.pod_template != observed.desired.pod_template) continue;
    if (pod.worker.running) return ConditionOfReport(observed, state, pod);
    // A Secret that has gone keeps a pod from starting, and the pod's status does not say so.
    const ReadyCondition ready = ConditionOfStoppedPod(pod);
    const std::optional<Error> failure = FailureOf(Job::kMeasure, observed, state);
    return ready.state == State::kWorking && failure ? ConditionOfError(*failure) : ready;
  }
  const std::string& refusal = observed.objects.deployment().replica_failure;
  if (!refusal.empty()) {
    return {
        State::kStalled, "WorkerRefused",
        refusal + ". Change the fields under `worker`, or the quota or policy that refused it."};
  }
  return {State::kWorking, "WorkerStarting", "Waiting for the worker's pod."};
}

}  // namespace

ReadyCondition ComputeReadyCondition(const ObservedState& observed, const ReconcileState& state,
                                     const std::optional<Error>& failure) {
  if (failure) return ConditionOfError(*failure);
  const PlanInput input = PlanInputOf(observed, state);
  const std::optional<Job> awaited = AwaitedJob(input);
  const std::optional<Error> job_failure = FailureOf(awaited, observed, state);
  if (input.deleting) return ConditionOfDeletion(observed, input, job_failure);
  if (observed.desired.refusal) return ConditionOfError(*observed.desired.refusal);
  if (job_failure) return ConditionOfError(*job_failure);
  if (input.over_wal_limit) {
    return {State::kRetrying, "EnforcingWalLimit",
            "The slot holds more WAL than source.slot.walLimit, so the worker is being stopped "
            "and the slot dropped."};
  }
  if (!input.verified) {
    return {State::kWorking, "Verifying", "Checking the Secrets and the database."};
  }
  if (awaited == Job::kProvision) {
    return {State::kWorking, "Provisioning",
            "Making any publication and the slot. A slot waits for the transactions that are open "
            "on the server; if this lasts, look for them in pg_stat_activity."};
  }
  if (!input.paused) return ConditionOfWorker(observed, state);
  if (input.has_pods) return {State::kWorking, "Pausing", "Waiting for the worker to stop."};
  return {State::kPaused, "Paused", "No worker runs, and the slot goes on holding WAL."};
}

}  // namespace vastcdc::op
