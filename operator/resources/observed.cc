#include "operator/resources/observed.h"

#include <nlohmann/json.hpp>

#include "common/kube/encoding.h"

namespace vastcdc::op {
namespace {

// A pod that outstays its grace by this much is on a dead node. The slot's lock still guards it.
constexpr Duration kDeadNodeWait = 15s;

std::string ConditionMessage(const Json& object, std::string_view type, std::string_view status) {
  const Json condition = FindCondition(ValueAt(object, {"status"}), type);
  return kube::TextAt(condition, {"status"}) == status ? kube::TextAt(condition, {"message"}) : "";
}

ContainerState ObserveContainer(const Json& status) {
  ContainerState container{
      .running = kube::FieldAt(status, {"state", "running"}) != nullptr,
      .started_at = kube::ParseTime(kube::TextAt(status, {"state", "running", "startedAt"})),
      .waiting_reason = kube::TextAt(status, {"state", "waiting", "reason"})};
  Json ended = ValueAt(status, {"state", "terminated"});
  if (ended.is_null()) ended = ValueAt(status, {"lastState", "terminated"});
  if (!ended.is_null()) {
    container.last_exit = {kube::TextAt(ended, {"reason"}),
                           kube::IntegerAt(ended, {"exitCode"}).value_or(0)};
  }
  return container;
}

}  // namespace

void ObservedObjects::AddPod(const ObservedPod& pod) {
  if (!pod.verifies) pods.push_back(pod);
  if (pod.verify_run) verify_runs.push_back(*pod.verify_run);
}

const ObservedResource& ObservedObjects::owned(OwnedResource which) const {
  static const ObservedResource none;
  const auto found = resources.find(which);
  return found == resources.end() ? none : found->second;
}

const DeploymentState& ObservedObjects::deployment() const {
  return owned(OwnedResource::kDeployment).deployment;
}

const CheckpointState& ObservedObjects::checkpoint() const {
  return owned(OwnedResource::kCheckpoint).checkpoint;
}

std::vector<ObservedPod> ObservedObjects::LivePods(WallTime now) const {
  std::vector<ObservedPod> live = pods;
  std::erase_if(live, [now](const ObservedPod& pod) {
    return pod.finished || (pod.grace_end && now > *pod.grace_end + kDeadNodeWait);
  });
  return live;
}

Json ObservePipeline(Json resource) {
  for (const char* name : {"managedFields", "annotations"}) {
    if (resource["metadata"].is_object()) resource["metadata"].erase(name);
  }
  return resource;
}

ObservedResource ObserveResource(OwnedResource owned, Json object) {
  ObservedResource observed{.pipeline = PipelineOf(object), .uid = kube::UidOf(object)};
  if (owned == OwnedResource::kCheckpoint) {
    observed.checkpoint = ReadCheckpointState(object);
    return observed;
  }
  if (owned == OwnedResource::kDeployment) {
    observed.deployment = {kube::IntegerAt(object, {"spec", "replicas"}).value_or(1),
                           ConditionMessage(object, "ReplicaFailure", "True")};
  }
  observed.suspended = ValueAt(object, {"spec", "suspend"}) == true;
  object.erase("status");
  object["metadata"] = Json::array(
      {ValueAt(object, {"metadata", "labels"}), ValueAt(object, {"metadata", "ownerReferences"})});
  observed.digest = DigestOf(object);
  return observed;
}

ObservedPod ObservePod(const Json& pod) {
  if (kube::FieldAt(pod, {"metadata", "labels", kPipelineLabel}) == nullptr &&
      kube::FieldAt(pod, {"metadata", "labels", kVerifyLabel}) != nullptr) {
    return {.pipeline = PipelineOf(pod), .verifies = true, .verify_run = ReadVerifyRun(pod)};
  }
  const std::string phase = kube::TextAt(pod, {"status", "phase"});
  ObservedPod observed{
      .pipeline = PipelineOf(pod),
      .name = kube::KeyOf(pod).name,
      .uid = kube::UidOf(pod),
      .pod_template = kube::TextAt(pod, {"metadata", "annotations", kTemplateAnnotation}),
      .finished = phase == "Succeeded" || phase == "Failed",
      .grace_end = kube::ParseTime(kube::TextAt(pod, {"metadata", "deletionTimestamp"})),
      .unschedulable = ConditionMessage(pod, "PodScheduled", "False")};
  for (const Json& status : ValueAt(pod, {"status", "containerStatuses"})) {
    if (kube::TextAt(status, {"name"}) == "worker") observed.worker = ObserveContainer(status);
  }
  return observed;
}

}  // namespace vastcdc::op
