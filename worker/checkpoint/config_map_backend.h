#pragma once

#include <memory>

#include "common/kube/client.h"
#include "worker/checkpoint/backend.h"

namespace vastcdc {

// One key of a ConfigMap, which it creates if there is none. The client must outlive it.
[[nodiscard]] std::unique_ptr<CheckpointBackend> OpenConfigMapBackend(kube::Client& client,
                                                                      kube::ObjectKey key);

}  // namespace vastcdc
