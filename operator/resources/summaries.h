#pragma once

#include <map>
#include <memory>
#include <vector>

#include "common/base/clock.h"
#include "operator/resources/owned_resource.h"

namespace vastcdc::op {

using Object = std::shared_ptr<const Json>;

// One pipeline and its objects, as the API server had them, after the trimming below.
struct ObservedObjects {
  Object pipeline;  // Null if there is none.
  std::map<OwnedResource, Object>
      resources;  // Those of kWatchedResources that exist and are this pipeline's.
  std::vector<Object> pods;

  // Null JSON if there is none.
  [[nodiscard]] const Json& owned(OwnedResource which) const;
  // The pods that may have a process, including those that are being stopped.
  [[nodiscard]] std::vector<Object> LivePods(WallTime now) const;
};

// These keep memory small, and spare the operator a wake-up at each checkpoint.
void TrimPipeline(Json& resource);
// Leaves the marks, and
//   of a checkpoint   `begun`: it holds or once held a position; `slot`: that position's;
//                     `walLoss`: its gap, if ours;
//   of the others     `digest`, of all that the operator sets;
//   of a Deployment   `replicas`, and `failure`: why it cannot make a pod.
void TrimOwned(OwnedResource owned, Json& object);
// Leaves the marks, `phase`, `unschedulable`: why no node fits, and the worker's `container`
// status.
void TrimPod(Json& pod);

}  // namespace vastcdc::op
