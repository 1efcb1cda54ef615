#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/kube/cache.h"
#include "operator/resources/observed.h"
#include "operator/source/claims.h"

namespace vastcdc::op {

// Watches pipelines and their objects. Each namespace has its own informers, so one that is missing
// or closed to the operator holds up no other. Any thread may read.
class InformerCache {
 public:
  // `changed` gets the key of a pipeline when it or one of its objects changes. `claims` is kept in
  // step with the statuses. It and `client` must outlive the cache.
  InformerCache(kube::Client& client, const std::vector<std::string>& namespaces, Claims& claims,
                const std::function<void(const ObjectKey&)>& changed);

  [[nodiscard]] bool Synced(const std::string& ns) const;
  [[nodiscard]] std::vector<Object> Pipelines(const std::string& ns) const;
  [[nodiscard]] std::vector<Object> AllPipelines() const;

  // Costs no request, but may be behind, even behind the operator's own writes.
  [[nodiscard]] ObservedObjects Cached(const ObjectKey& key) const;
  // For decisions that change something. What concerns verify still comes from the cache, so that
  // a pipeline streams even if the operator has no rights to CronJobs.
  [[nodiscard]] ObservedObjects Live(const ObjectKey& key, const kube::Call& call) const;

 private:
  struct Informers {
    std::unique_ptr<kube::Cache<Json>> pipelines;
    std::unique_ptr<kube::Cache<ObservedPod>> pods;
    // By the name of the kind.
    std::map<std::string_view, std::unique_ptr<kube::Cache<ObservedResource>>> resources;
  };

  [[nodiscard]] const Informers& InformersOf(const std::string& ns) const;

  kube::Client& client_;
  std::map<std::string, Informers> informers_;  // By namespace, or under "" for all.
};

}  // namespace vastcdc::op
