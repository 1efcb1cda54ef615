#pragma once

#include <array>
#include <memory>
#include <string>

#include "common/kube/object.h"

// The objects that the operator keeps for each pipeline: their kinds, names and labels.
namespace vastcdc::op {

using kube::Json;
using kube::ObjectKey;
using Object = std::shared_ptr<const Json>;

enum class OwnedResource {
  kCredentials,
  kCheckpoint,
  kAccount,
  kRole,
  kBinding,
  kDeployment,
  kVerifyAccount,
  kVerifyRole,
  kVerifyBinding,
  kCronJob
};

// In the order in which they are made.
inline constexpr std::array kWorkerResources{OwnedResource::kAccount, OwnedResource::kRole,
                                             OwnedResource::kBinding, OwnedResource::kDeployment};
// Likewise. They exist only while verify.schedule is set.
inline constexpr std::array kVerifyResources{
    OwnedResource::kVerifyAccount, OwnedResource::kVerifyRole, OwnedResource::kVerifyBinding,
    OwnedResource::kCronJob};
// With kVerifyResources, those that are watched. Secrets are not among them: the right to watch one
// is the right to list all.
inline constexpr std::array kWatchedResources{OwnedResource::kCheckpoint, OwnedResource::kAccount,
                                              OwnedResource::kRole, OwnedResource::kBinding,
                                              OwnedResource::kDeployment};

inline constexpr const char* kManager = "vastcdc-operator";
inline constexpr const char* kFinalizer = "vastcdc.io/cleanup";
inline constexpr const char* kManagedByLabel = "app.kubernetes.io/managed-by";
// As a label it holds NamePrefix, and as an annotation the pipeline's whole name.
inline constexpr const char* kPipelineLabel = "vastcdc.io/pipeline";
// Pods of verify have this label in its place, or `kubectl logs deploy/...` could pick one of them.
inline constexpr const char* kVerifyLabel = "vastcdc.io/verify";
inline constexpr const char* kManifestAnnotation = "vastcdc.io/manifest";
inline constexpr const char* kTemplateAnnotation = "vastcdc.io/template";

// The pipeline's name, or a short and unique form of one that a label or a pod's name cannot hold.
[[nodiscard]] std::string NamePrefix(const std::string& pipeline_name);
[[nodiscard]] const kube::Kind& KindOf(OwnedResource owned);
[[nodiscard]] ObjectKey OwnedKey(OwnedResource owned, const ObjectKey& pipeline);

// The pipeline that the operator made `object` for. The name is empty if it did not make it.
[[nodiscard]] ObjectKey PipelineOf(const Json& object);
// Throws NameTaken unless `object` was made for `pipeline`.
void RequireOwned(const Json& object, const ObjectKey& pipeline);

[[nodiscard]] bool IsTerminating(const Json& object);
[[nodiscard]] bool HasFinalizer(const Json& object);
// A merge patch that adds or removes kFinalizer, and fails if `object` has changed since.
[[nodiscard]] Json FinalizerPatch(const Json& object, bool present);

// A copy of the field, or null.
[[nodiscard]] Json ValueAt(const Json& object, kube::FieldPath path);
// Null if there is none.
[[nodiscard]] Json FindCondition(const Json& status, std::string_view type);
[[nodiscard]] std::string DigestOf(const Json& value);

}  // namespace vastcdc::op
