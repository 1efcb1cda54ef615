#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.h"
#include "operator/resources/checkpoint.h"
#include "operator/resources/verify_run.h"

// What the operator reads of Kubernetes' objects. Keeping no more than this bounds its memory, and
// spares it a reconcile when anything else changes, such as the position in a checkpoint.
namespace vastcdc::op {

struct DeploymentState {
  std::int64_t replicas = 0;
  std::string replica_failure;  // Why it cannot make a pod.

  friend bool operator==(const DeploymentState&, const DeploymentState&) = default;
};

struct ObservedResource {
  ObjectKey pipeline;  // See PipelineOf.
  std::string uid;
  std::string digest;          // Of all that the operator sets. A checkpoint has none.
  DeploymentState deployment;  // Empty for the other kinds.
  CheckpointState checkpoint;  // Likewise.
  bool suspended = false;      // Of a CronJob.

  friend bool operator==(const ObservedResource&, const ObservedResource&) = default;
};

struct ContainerState {
  struct Exit {
    std::string reason;
    std::int64_t code = 0;

    friend bool operator==(const Exit&, const Exit&) = default;
  };

  bool running = false;
  std::optional<WallTime> started_at;  // By the node's clock.
  std::string waiting_reason;
  std::optional<Exit> last_exit;

  friend bool operator==(const ContainerState&, const ContainerState&) = default;
};

struct ObservedPod {
  ObjectKey pipeline;  // See PipelineOf.
  std::string name;
  std::string uid;
  std::string pod_template;           // The digest of the template that it was made from.
  bool finished = false;              // It has succeeded or failed.
  std::optional<WallTime> grace_end;  // Set once it is being deleted.
  std::string unschedulable;          // Why no node fits.
  ContainerState worker;
  bool verifies = false;  // It is no worker, and has only `pipeline` and `verify_run`.
  std::optional<VerifyRun> verify_run;  // Set once it has ended.

  [[nodiscard]] bool terminating() const { return grace_end.has_value(); }
  friend bool operator==(const ObservedPod&, const ObservedPod&) = default;
};

// One pipeline and its objects, as the API server had them.
struct ObservedObjects {
  Object pipeline;  // Null if there is none.
  // Those that exist and are this pipeline's, except the credentials.
  std::map<OwnedResource, ObservedResource> resources;
  std::vector<ObservedPod> pods;  // The worker's.
  std::vector<VerifyRun> verify_runs;

  void AddPod(const ObservedPod& pod);

  // These three are empty if there is no such object.
  [[nodiscard]] const ObservedResource& owned(OwnedResource which) const;
  [[nodiscard]] const DeploymentState& deployment() const;
  [[nodiscard]] const CheckpointState& checkpoint() const;
  // The pods that may have a process, including those that are being stopped.
  [[nodiscard]] std::vector<ObservedPod> LivePods(WallTime now) const;
};

// The resource without its annotations and managed fields.
[[nodiscard]] Json ObservePipeline(Json resource);
[[nodiscard]] ObservedResource ObserveResource(OwnedResource owned, Json object);
[[nodiscard]] ObservedPod ObservePod(const Json& pod);

}  // namespace vastcdc::op
