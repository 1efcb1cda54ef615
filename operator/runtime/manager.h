#pragma once

#include <stop_token>

#include "common/kube/client.h"
#include "operator/runtime/monitor.h"
#include "operator/settings.h"

namespace vastcdc::op {

// Serves pipelines until `stop`, or until `shutdown`. At `shutdown` it first cleans up after the
// pipelines of its own namespace, if that is being deleted: nobody else would be left to.
void RunManager(kube::Client& client, const Settings& settings, Monitor& monitor,
                const std::stop_token& stop, const std::stop_token& shutdown);

}  // namespace vastcdc::op
