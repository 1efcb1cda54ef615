#pragma once

#include <memory>

#include "common/kube/client.h"
#include "worker/checkpoint/shelf.h"

namespace vastcdc {

// One key of a ConfigMap, which it creates if there is none. The client must outlive it.
[[nodiscard]] std::unique_ptr<Shelf> OpenConfigMapShelf(kube::Client& client, kube::ObjectKey key);

}  // namespace vastcdc
