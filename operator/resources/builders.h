#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/spec/pipeline.h"
#include "common/state/checkpoint.h"
#include "operator/resources/owned_resource.h"
#include "operator/settings.h"

// What a pipeline's objects should be. Nothing here does I/O.
namespace vastcdc::op {

struct DesiredState {
  // With a refusal it serves only to look after the slot: it has just the names, `paused` and the
  // source, and there is none if the source is at fault. Its source is the one in effect.
  std::optional<Pipeline> pipeline;
  std::optional<Error> refusal;  // If set, the fields below are empty.
  std::string revision;          // What the worker reports when it runs this spec.
  std::string pod_template;      // What marks a pod of this spec.
  std::map<OwnedResource, Json>
      resources;  // Those of kWorkerResources, and any of kVerifyResources.

  // These two are also set with a refusal.
  bool on_next_source = false;
  std::optional<Pipeline> idle;  // As from FindIdleLog.

  // The field of the spec that names the source in effect.
  [[nodiscard]] const char* source_field() const {
    return on_next_source ? "nextSource" : "source";
  }
};

[[nodiscard]] ObjectKey KeyOfPipeline(const Pipeline& pipeline);
// What the pipeline's names are derived from.
[[nodiscard]] std::string ClusterNameOf(const Json& resource, const Settings& settings);

// Nothing if verify.schedule is unset.
[[nodiscard]] std::optional<std::string> VerifyScheduleOf(const Json& resource);

[[nodiscard]] DesiredState BuildDesiredState(const Json& resource, const Settings& settings,
                                             const std::optional<Handover>& handover = {});

// It has no owner, so that it can outlive the pipeline under deletionPolicy Retain.
[[nodiscard]] Json BuildCheckpoint(const ObjectKey& pipeline, bool lost);

// A copy of the database's secrets, which its finalizer keeps while a namespace is emptied.
[[nodiscard]] Json BuildCredentials(const Pipeline& pipeline,
                                    const std::map<std::string, std::string>& values);

// A host without a dot is a Service of the pipeline's namespace, which is another server, or none,
// from the operator's.
[[nodiscard]] Pipeline QualifyHosts(const std::string& own_namespace, Pipeline pipeline);

}  // namespace vastcdc::op
