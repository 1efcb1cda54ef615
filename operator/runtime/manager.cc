#include "operator/runtime/manager.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/base/wait.h"
#include "common/kube/causes.h"
#include "operator/controller/reconciler.h"

namespace vastcdc::op {
namespace {

constexpr kube::Kind kNamespace{"v1", "Namespace", "namespaces"};
constexpr int kReconcileThreads = 4;
constexpr Duration kMinReconcileInterval = 50ms;
constexpr Duration kPollInterval = 50ms;
constexpr Duration kSyncTimeout = 10s;
// Within the grace period that the chart gives the pod.
constexpr Duration kCleanupTimeout = 80s;

bool IsRace(const Error& error) {
  const std::array races{kube::kConflict, kube::kNotFound, kube::kAlreadyExists,
                         kube::kNamespaceTerminating, kInterrupted};
  return std::ranges::count(races, error.cause()) > 0;
}

// In the queue, a key without a name stands for its namespace.
class Manager {
 public:
  Manager(kube::Client& client, const Settings& settings, Monitor& monitor,
          const std::stop_token& stop)
      : client_(client),
        settings_(settings),
        monitor_(monitor),
        queue_(kMinReconcileInterval),
        cache_(client, settings.namespaces, claims_,
               [this](const ObjectKey& key) { queue_.Add(key); }),
        reconciler_(client, settings, cache_, claims_, queue_) {
    for (const std::string& ns : settings.namespaces) {
      if (!ns.empty()) queue_.Add({ns, ""});
    }
    // No claim is granted before the recorded ones are known, unless a namespace never answers.
    const auto synced = [this] {
      return std::ranges::all_of(settings_.namespaces,
                                 [this](const std::string& ns) { return cache_.Synced(ns); });
    };
    WaitUntil(synced, kSyncTimeout, kPollInterval, stop);
    for (int i = 0; i < kReconcileThreads; ++i) {
      threads_.emplace_back([this](const std::stop_token& ended) { Serve(ended); });
    }
    monitor_.SetLeading([this] { return cache_.AllPipelines(); });
  }
  ~Manager() { monitor_.SetLeading(nullptr); }

  // Kubernetes 1.33 and later delete a namespace's pods before all else, so until this pod ends,
  // the operator has its rights and the pipelines their Secrets.
  void CleanUpIfNamespaceEnds(const std::stop_token& stop) {
    const std::string& own = settings_.own_namespace;
    const auto served = [&](const std::string& ns) { return ns.empty() || ns == own; };
    if (std::ranges::none_of(settings_.namespaces, served)) return;
    const std::optional<Json> found = client_.Get(kNamespace, {"", own}, {stop, 3s});
    if (!found || !IsTerminating(*found)) return;

    log::Info("the namespace {} is being deleted; cleaning up after its pipelines", own);
    reconciler_.EndOwnNamespace();
    for (const Object& pipeline : cache_.Pipelines(own)) queue_.Add(kube::KeyOf(*pipeline));
    const auto released = [&] {
      return std::ranges::none_of(cache_.Pipelines(own),
                                  [](const Object& pipeline) { return HasFinalizer(*pipeline); });
    };
    if (!WaitUntil(released, kCleanupTimeout, kPollInterval, stop)) {
      log::Warn("some pipelines of {} keep their finalizers and their slots", own);
    }
  }

 private:
  using Result = Monitor::Result;

  void Serve(const std::stop_token& stop) {
    while (const std::optional<ObjectKey> key = queue_.Take(stop)) {
      const Instant began_at = Now();
      monitor_.BeginReconcile(began_at);
      const Result result = Try(*key, stop);
      monitor_.EndReconcile(began_at, Now(), result);
      if (result == Result::kDone) {
        queue_.Done(*key);
      } else {
        queue_.Failed(*key);
      }
    }
  }

  Result Try(const ObjectKey& key, const std::stop_token& stop) {
    if (!cache_.Synced(key.ns)) return Result::kFailed;
    try {
      if (key.name.empty()) {
        ProtectRoleBinding(key.ns, {stop});
      } else {
        reconciler_.Reconcile(key, stop);
      }
      return Result::kDone;
    } catch (const Error& error) {
      log::Write(IsRace(error) ? log::Level::kDebug : log::Level::kWarn,
                 fmt::format("{}: {}", key.ToString(), error.what()));
      if (IsRace(error)) return Result::kRace;
    } catch (const std::exception& error) {
      log::Warn("{}: {}", key.ToString(), Error(kInternalError, "{}", error.what()).what());
    }
    return Result::kFailed;
  }

  // Deleting a namespace deletes the operator's RoleBinding there too. A finalizer keeps it in
  // force for as long as there is a pipeline to clean up after.
  void ProtectRoleBinding(const std::string& ns, const kube::Call& call) {
    if (settings_.role_binding.empty() || ns == settings_.own_namespace) return;
    const bool needed = !cache_.Pipelines(ns).empty() || reconciler_.IsBusyIn(ns);
    const ObjectKey key{ns, settings_.role_binding};
    try {
      const std::optional<Json> binding = client_.Get(kube::kRoleBinding, key, call);
      if (!binding || HasFinalizer(*binding) == needed) return;
      client_.MergePatch(kube::kRoleBinding, key, FinalizerPatch(*binding, needed), call);
    } catch (const Error& error) {
      // The binding has gone, and the rights with it.
      if (needed || error.cause() != kube::kApiForbidden) throw;
    }
  }

  kube::Client& client_;
  const Settings& settings_;
  Monitor& monitor_;
  Claims claims_;
  WorkQueue queue_;
  InformerCache cache_;
  Reconciler reconciler_;
  std::vector<std::jthread> threads_;
};

}  // namespace

void RunManager(kube::Client& client, const Settings& settings, Monitor& monitor,
                const std::stop_token& stop, const std::stop_token& shutdown) {
  std::stop_source either;
  const std::stop_callback on_stop(stop, [&either] { either.request_stop(); });
  const std::stop_callback on_shutdown(shutdown, [&either] { either.request_stop(); });
  Manager manager(client, settings, monitor, either.get_token());
  while (SleepFor(24h, either.get_token())) {
  }
  try {
    if (!stop.stop_requested()) manager.CleanUpIfNamespaceEnds(stop);
  } catch (const Error& error) {
    log::Warn("cannot tell whether the operator's namespace is being deleted. {}", error.what());
  }
}

}  // namespace vastcdc::op
