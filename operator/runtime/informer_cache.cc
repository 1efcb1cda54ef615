#include "operator/runtime/informer_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace vastcdc::op {
namespace {

std::string ManagedSelector() { return fmt::format("{}={}", kManagedByLabel, kManager); }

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
  const auto owned_changed = [changed](const ObjectKey&, const Object& before,
                                       const Object& after) {
    for (const Object& object : {before, after}) {
      if (object && !PipelineOf(*object).name.empty()) changed(PipelineOf(*object));
    }
  };
  const auto watch = [&client](kube::Cache::Options options) {
    return std::make_unique<kube::Cache>(client, std::move(options));
  };
  for (const std::string& ns : namespaces) {
    const kube::Scope managed{.ns = ns, .label_selector = ManagedSelector()};
    Informers& informers = informers_[ns];
    informers.pipelines = watch({kube::kCdcPipeline, {.ns = ns}, TrimPipeline, pipeline_changed});
    informers.pods = watch({kube::kPod, managed, TrimPod, owned_changed});
    for (const OwnedResource owned : kWatchedResources) {
      informers.resources[owned] =
          watch({KindOf(owned), managed, std::bind_front(TrimOwned, owned), owned_changed});
    }
  }
}

const InformerCache::Informers& InformerCache::InformersOf(const std::string& ns) const {
  return informers_.at(informers_.contains("") ? "" : ns);
}

bool InformerCache::Synced(const std::string& ns) const {
  const Informers& informers = InformersOf(ns);
  return informers.pipelines->synced() && informers.pods->synced() &&
         std::ranges::all_of(informers.resources,
                             [](const auto& owned) { return owned.second->synced(); });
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
  ObservedObjects objects{.pipeline = informers.pipelines->Find(key),
                          .pods = informers.pods->All()};
  std::erase_if(objects.pods, [&](const Object& pod) { return PipelineOf(*pod) != key; });
  for (const auto& [owned, informer] : informers.resources) {
    const Object object = informer->Find(OwnedKey(owned, key));
    if (object && PipelineOf(*object) == key) objects.resources[owned] = object;
  }
  return objects;
}

ObservedObjects InformerCache::Live(const ObjectKey& key, const kube::Call& call) const {
  ObservedObjects objects;
  std::optional<Json> pipeline = client_.Get(kube::kCdcPipeline, key, call);
  if (!pipeline) return objects;
  TrimPipeline(*pipeline);
  objects.pipeline = std::make_shared<const Json>(std::move(*pipeline));

  for (const OwnedResource owned : kWatchedResources) {
    std::optional<Json> object = client_.Get(KindOf(owned), OwnedKey(owned, key), call);
    if (!object || PipelineOf(*object) != key) continue;
    TrimOwned(owned, *object);
    objects.resources[owned] = std::make_shared<const Json>(std::move(*object));
  }
  const kube::Scope pods{.ns = key.ns,
                         .label_selector = fmt::format("{},{}={}", ManagedSelector(),
                                                       kPipelineLabel, NamePrefix(key.name))};
  kube::Listing listing = client_.List(kube::kPod, pods, call, TrimPod);
  for (Json& pod : listing.items) {
    if (PipelineOf(pod) != key) continue;
    objects.pods.push_back(std::make_shared<const Json>(std::move(pod)));
  }
  return objects;
}

}  // namespace vastcdc::op
