#include "operator/resources/summaries.h"

#include <nlohmann/json.hpp>

#include "common/db/postgres/admin/wal_limit.h"
#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"
#include "common/state/incident_json.h"
#include "operator/causes.h"

namespace vastcdc::op {
namespace {

// A pod that outstays its grace by this much is on a dead node. The slot's lock still guards it.
constexpr Duration kDeadNodeWait = 15s;

Json MarksOf(const Json& object) {
  Json marks{{"kind", ValueAt(object, {"kind"})}};
  Json& metadata = marks["metadata"];
  const auto keep = [](Json& into, const char* name, const Json* value) {
    if (value != nullptr) into[name] = *value;
  };
  for (const char* name : {"namespace", "name", "uid", "deletionTimestamp"}) {
    keep(metadata, name, kube::FieldAt(object, {"metadata", name}));
  }
  keep(metadata["labels"], kManagedByLabel,
       kube::FieldAt(object, {"metadata", "labels", kManagedByLabel}));
  for (const char* name : {kPipelineLabel, kTemplateAnnotation}) {
    keep(metadata["annotations"], name, kube::FieldAt(object, {"metadata", "annotations", name}));
  }
  return marks;
}

std::string ConditionMessage(const Json& object, std::string_view type, std::string_view status) {
  const Json condition = FindCondition(ValueAt(object, {"status"}), type);
  return kube::TextAt(condition, {"status"}) == status ? kube::TextAt(condition, {"message"}) : "";
}

void SummarizeCheckpoint(const Json& config_map, Json& summary) {
  summary["begun"] = false;
  if (kube::FieldAt(config_map, {"data", kCheckpointKey}) == nullptr) return;
  try {
    const Checkpoint checkpoint =
        ParseCheckpoint(kube::TextAt(config_map, {"data", kCheckpointKey}), "the checkpoint");
    summary["begun"] = checkpoint.progress || checkpoint.lost;
    if (checkpoint.progress) summary["slot"] = checkpoint.progress->source.slot;
    if (const auto& gap = checkpoint.last_gap; gap && gap->reason == db::kWalLimitExceeded.reason) {
      summary["walLoss"] = IncidentJson(*gap);
    }
  } catch (const Error&) {
    // It may hold a position, so no slot may be made. The worker reports what is wrong with it.
    summary["begun"] = true;
  }
}

}  // namespace

const Json& ObservedObjects::owned(OwnedResource which) const {
  static const Json none;
  const auto found = resources.find(which);
  return found == resources.end() ? none : *found->second;
}

std::vector<Object> ObservedObjects::LivePods(WallTime now) const {
  std::vector<Object> live;
  for (const Object& pod : pods) {
    const std::string phase = kube::TextAt(*pod, {"phase"});
    // The deletion's timestamp is the end of the grace period.
    const auto deadline = kube::ParseTime(kube::TextAt(*pod, {"metadata", "deletionTimestamp"}));
    const bool abandoned = deadline && now > *deadline + kDeadNodeWait;
    if (phase != "Succeeded" && phase != "Failed" && !abandoned) live.push_back(pod);
  }
  return live;
}

void TrimPipeline(Json& resource) {
  for (const char* name : {"managedFields", "annotations"}) resource["metadata"].erase(name);
}

void TrimOwned(OwnedResource owned, Json& object) {
  Json summary = MarksOf(object);
  if (owned == OwnedResource::kDeployment) {
    summary["replicas"] = kube::IntegerAt(object, {"spec", "replicas"}).value_or(1);
    summary["failure"] = ConditionMessage(object, "ReplicaFailure", "True");
  }
  if (owned == OwnedResource::kCheckpoint) {
    SummarizeCheckpoint(object, summary);
  } else {
    object.erase("status");
    object["metadata"] = Json::array({ValueAt(object, {"metadata", "labels"}),
                                      ValueAt(object, {"metadata", "ownerReferences"})});
    summary["digest"] = DigestOf(object);
  }
  object = std::move(summary);
}

void TrimPod(Json& pod) {
  Json summary = MarksOf(pod);
  summary["phase"] = kube::TextAt(pod, {"status", "phase"});
  summary["unschedulable"] = ConditionMessage(pod, "PodScheduled", "False");
  for (const Json& container : ValueAt(pod, {"status", "containerStatuses"})) {
    if (kube::TextAt(container, {"name"}) != "worker") continue;
    summary["container"] = {{"state", ValueAt(container, {"state"})},
                            {"lastState", ValueAt(container, {"lastState"})}};
  }
  pod = std::move(summary);
}

}  // namespace vastcdc::op
