#include "operator/resources/owned_resource.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "operator/causes.h"

namespace vastcdc::op {
namespace {

// With "-cdc-worker" and the two suffixes that Kubernetes adds, a pod's name fits a host name.
constexpr std::size_t kMaxPrefix = 35;
constexpr std::size_t kPrefixHashDigits = 8;

}  // namespace

std::string NamePrefix(const std::string& pipeline_name) {
  if (pipeline_name.size() <= kMaxPrefix && !Contains(pipeline_name, ".")) return pipeline_name;
  std::string start = pipeline_name.substr(0, kMaxPrefix - kPrefixHashDigits - 1);
  std::ranges::replace(start, '.', '-');
  return start + "-" + Sha256Hex(pipeline_name).substr(0, kPrefixHashDigits);
}

const kube::Kind& KindOf(OwnedResource owned) {
  static constexpr std::array kKinds{
      kube::kSecret,      kube::kConfigMap,  kube::kServiceAccount, kube::kRole,
      kube::kRoleBinding, kube::kDeployment, kube::kServiceAccount, kube::kRole,
      kube::kRoleBinding, kube::kCronJob};
  return kKinds.at(static_cast<std::size_t>(owned));
}

ObjectKey OwnedKey(OwnedResource owned, const ObjectKey& pipeline) {
  const char* suffix = owned == OwnedResource::kCredentials              ? "-cdc-cleanup"
                       : owned == OwnedResource::kCheckpoint             ? "-cdc-checkpoint"
                       : std::ranges::count(kVerifyResources, owned) > 0 ? "-cdc-verify"
                                                                         : "-cdc-worker";
  return {pipeline.ns, NamePrefix(pipeline.name) + suffix};
}

ObjectKey PipelineOf(const Json& object) {
  if (kube::TextAt(object, {"metadata", "labels", kManagedByLabel}) != kManager) return {};
  return {kube::KeyOf(object).ns,
          kube::TextAt(object, {"metadata", "annotations", kPipelineLabel})};
}

void RequireOwned(const Json& object, const ObjectKey& pipeline) {
  if (PipelineOf(object) == pipeline) return;
  throw Error(kNameTaken, "the {} {} exists, and was not made for this pipeline",
              kube::TextAt(object, {"kind"}), kube::KeyOf(object).name);
}

bool IsTerminating(const Json& object) {
  return !kube::TextAt(object, {"metadata", "deletionTimestamp"}).empty();
}

bool HasFinalizer(const Json& object) {
  const Json finalizers = ValueAt(object, {"metadata", "finalizers"});
  return std::find(finalizers.begin(), finalizers.end(), kFinalizer) != finalizers.end();
}

Json FinalizerPatch(const Json& object, bool present) {
  Json finalizers = Json::array();
  for (const Json& finalizer : ValueAt(object, {"metadata", "finalizers"})) {
    if (finalizer != kFinalizer) finalizers.push_back(finalizer);
  }
  if (present) finalizers.push_back(kFinalizer);
  return {{"metadata", {{"resourceVersion", kube::VersionOf(object)}, {"finalizers", finalizers}}}};
}

Json ValueAt(const Json& object, kube::FieldPath path) {
  const Json* field = kube::FieldAt(object, path);
  return field == nullptr ? Json() : *field;
}

Json FindCondition(const Json& status, std::string_view type) {
  for (const Json& condition : ValueAt(status, {"conditions"})) {
    if (kube::TextAt(condition, {"type"}) == type) return condition;
  }
  return nullptr;
}

std::string DigestOf(const Json& value) { return Sha256Hex(value.dump()).substr(0, 16); }

}  // namespace vastcdc::op
