#include "operator/runtime/informer_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace vastcdc::op {
namespace {

std::string ManagedSelector() { return fmt::format("{}={}", kManagedByLabel, kManager); }

template <typename T>
std::unique_ptr<kube::Cache<T>> NewInformer(kube::Client& client,
                                            typename kube::Cache<T>::Options options) {
  return std::make_unique<kube::Cache<T>>(client, std::move(options));
}

}  // namespace

InformerCache::InformerCache(kube::Client& client, const std::vector<std::string>& namespaces,
                             Claims& claims, const std::function<void(const ObjectKey&)>& changed)
    : client_(client) {
  const auto pipeline_changed = [&claims, changed](const ObjectKey& key, const Object& before,
                                                   const Object& after) {
    if (before && (!after || kube::UidOf(*before) != kube::UidOf(*after))) {
      claims.Release(kube::UidOf(*before));
    }
    if (after) claims.Restore(*after);
    changed(key);
  };
  const auto owned_changed = [changed](const ObjectKey&, const auto& before, const auto& after) {
    for (const auto& object : {before, after}) {
      if (object && !object->pipeline.name.empty()) changed(object->pipeline);
    }
  };
  for (const std::string& ns : namespaces) {
    const kube::Scope managed{.ns = ns, .label_selector = ManagedSelector()};
    Informers& informers = informers_[ns];
    informers.pipelines = NewInformer<Json>(
        client, {kube::kCdcPipeline, {.ns = ns}, ObservePipeline, pipeline_changed});
    informers.pods =
        NewInformer<ObservedPod>(client, {kube::kPod, managed, ObservePod, owned_changed});
    const auto watch = [&](OwnedResource owned) {
      auto& informer = informers.resources[KindOf(owned).name];
      if (informer) return;
      informer = NewInformer<ObservedResource>(
          client, {KindOf(owned), managed, std::bind_front(ObserveResource, owned), owned_changed});
    };
    std::ranges::for_each(kWatchedResources, watch);
    std::ranges::for_each(kVerifyResources, watch);
  }
}

const InformerCache::Informers& InformerCache::InformersOf(const std::string& ns) const {
  return informers_.at(informers_.contains("") ? "" : ns);
}

bool InformerCache::Synced(const std::string& ns) const {
  const Informers& informers = InformersOf(ns);
  return informers.pipelines->synced() && informers.pods->synced() &&
         std::ranges::all_of(kWatchedResources, [&](OwnedResource owned) {
           return informers.resources.at(KindOf(owned).name)->synced();
         });
}

std::vector<Object> InformerCache::Pipelines(const std::string& ns) const {
  std::vector<Object> pipelines = InformersOf(ns).pipelines->All();
  std::erase_if(pipelines, [&](const Object& found) { return kube::KeyOf(*found).ns != ns; });
  return pipelines;
}

std::vector<Object> InformerCache::AllPipelines() const {
  std::vector<Object> pipelines;
  for (const auto& [ns, informers] : informers_) {
    std::ranges::move(informers.pipelines->All(), std::back_inserter(pipelines));
  }
  return pipelines;
}

ObservedObjects InformerCache::Cached(const ObjectKey& key) const {
  const Informers& informers = InformersOf(key.ns);
  ObservedObjects objects{.pipeline = informers.pipelines->Find(key)};
  for (const auto& pod : informers.pods->All()) {
    if (pod->pipeline == key) objects.AddPod(*pod);
  }
  const auto add = [&](OwnedResource owned) {
    const auto object = informers.resources.at(KindOf(owned).name)->Find(OwnedKey(owned, key));
    if (object && object->pipeline == key) objects.resources[owned] = *object;
  };
  std::ranges::for_each(kWatchedResources, add);
  std::ranges::for_each(kVerifyResources, add);
  return objects;
}

ObservedObjects InformerCache::Live(const ObjectKey& key, const kube::Call& call) const {
  std::optional<Json> pipeline = client_.Get(kube::kCdcPipeline, key, call);
  if (!pipeline) return {};
  ObservedObjects objects = Cached(key);
  objects.pipeline = std::make_shared<const Json>(ObservePipeline(std::move(*pipeline)));

  for (const OwnedResource owned : kWatchedResources) {
    objects.resources.erase(owned);
    std::optional<Json> object = client_.Get(KindOf(owned), OwnedKey(owned, key), call);
    if (!object || PipelineOf(*object) != key) continue;
    objects.resources[owned] = ObserveResource(owned, std::move(*object));
  }
  const kube::Scope pods{.ns = key.ns,
                         .label_selector = fmt::format("{},{}={}", ManagedSelector(),
                                                       kPipelineLabel, NamePrefix(key.name))};
  const auto add = [&](const Json& pod) {
    if (PipelineOf(pod) == key) objects.AddPod(ObservePod(pod));
  };
  objects.pods.clear();
  client_.List(kube::kPod, pods, add, call);
  return objects;
}

}  // namespace vastcdc::op
