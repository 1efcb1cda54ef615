#pragma once

#include "common/kube/object.h"
#include "common/state/worker_report.h"

namespace vastcdc {

[[nodiscard]] kube::Json IncidentJson(const Incident& incident);

// The worker's part of a resource's status: `worker`, and `subscriptions` if there are any.
[[nodiscard]] kube::Json StatusJson(const WorkerReport& report);

}  // namespace vastcdc
