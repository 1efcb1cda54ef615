#pragma once

#include <functional>
#include <string>

#include "common/kube/client.h"

namespace vastcdc::kube {

// Follows the objects of one kind until `stop`, and outlasts every failure of the API server.
// `list` is called at first, and whenever changes may have been missed. It lists the objects and
// returns the list's version. `handle` gets each change after that, and no bookmarks.
void ListAndWatch(Client& client, const Kind& kind, const Scope& scope,
                  const std::function<std::string()>& list, const WatchHandler& handle,
                  const std::stop_token& stop);

}  // namespace vastcdc::kube
