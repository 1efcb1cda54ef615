#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "common/base/clock.h"
#include "common/http/transport.h"
#include "common/kube/config.h"
#include "common/kube/object.h"
#include "common/kube/protocol.h"

namespace vastcdc::kube {

// What ends a call early: `stop` with Interrupted, and `timeout` with ApiUnreachable.
struct Call {
  std::stop_token stop;
  Duration timeout = 15s;  // Includes the waits that the server asks for.
};

using ItemHandler = std::function<void(Json)>;

// The Kubernetes REST API. Calls block, may come from any thread, and throw the causes of causes.h.
//
// A write takes the name and namespace from its object, fills in apiVersion and kind, replaces
// bytes that are not UTF-8, and returns the object as stored. One that meets a dead connection is
// sent again, so ObjectExists or ObjectChanged can be the work of the very call that reports it.
class Client {
 public:
  explicit Client(const Config& config);
  Client(Config config, std::unique_ptr<http::Transport> transport);

  [[nodiscard]] const std::string& default_namespace() const { return config_.default_namespace; }

  // Nothing if the server says that there is no such object.
  [[nodiscard]] std::optional<Json> Get(const Kind& kind, const ObjectKey& key,
                                        const Call& call = {});
  // Returns the version that a watch goes on from. Each page has the whole timeout, and is handled
  // before the next is fetched, so a failure may come after some of the items.
  std::string List(const Kind& kind, const Scope& scope, const ItemHandler& handler,
                   const Call& call = {});
  // Handles the changes after `version` until the server ends the watch, some minutes later.
  // Throws VersionExpired when it no longer has them.
  void Watch(const Kind& kind, const Scope& scope, const std::string& version,
             const WatchHandler& handler, const std::stop_token& stop);

  // Throws ObjectExists.
  Json Create(const Kind& kind, Json object, const Call& call = {});
  // Compare-and-swap on the object's resourceVersion. Throws ObjectChanged or ObjectNotFound.
  Json Replace(const Kind& kind, Json object, const Call& call = {});
  // A metadata.resourceVersion in the patch makes it a compare-and-swap.
  Json MergePatch(const Kind& kind, const ObjectKey& key, const Json& patch, const Call& call = {});
  Json MergePatchStatus(const Kind& kind, const ObjectKey& key, const Json& patch,
                        const Call& call = {});
  // Server-side apply, forced. Fields that `manager` set before and now omits are removed.
  // A metadata.uid keeps it from creating the object anew.
  Json Apply(const Kind& kind, Json object, std::string_view manager, const Call& call = {});
  Json ApplyStatus(const Kind& kind, Json object, std::string_view manager, const Call& call = {});
  // False if it was gone already. Unless `uid` is empty, another object of the same name is left
  // alone, with ObjectChanged. Dependents go in the background.
  bool Delete(const Kind& kind, const ObjectKey& key, const std::string& uid,
              const Call& call = {});

 private:
  // The body of a 2xx reply.
  std::string Send(const Kind& kind, http::Request request, const Call& call);
  Json Write(const Kind& kind, http::Request request, Json object, const Call& call);
  // The header's value, or "" without a token.
  std::string Authorization(bool reread);

  const Config config_;
  const std::unique_ptr<http::Transport> transport_;
  std::mutex token_mutex_;
  std::string token_;
  Instant token_read_at_;
};

}  // namespace vastcdc::kube
