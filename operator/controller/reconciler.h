#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "common/kube/events.h"
#include "operator/controller/events.h"
#include "operator/controller/observed_state.h"
#include "operator/runtime/informer_cache.h"
#include "operator/runtime/job_pool.h"
#include "operator/runtime/work_queue.h"
#include "operator/settings.h"
#include "operator/source/source_jobs.h"

namespace vastcdc::op {

// Reconciles one pipeline: observe, plan, act, report. It never waits for a database.
// Any thread may call it, but only one at a time for each key.
class Reconciler {
 public:
  // All must outlive it. It adds a key to `queue` to reconcile it again.
  Reconciler(kube::Client& client, const Settings& settings, const InformerCache& cache,
             Claims& claims, WorkQueue& queue);

  // Throws if it should be tried again.
  void Reconcile(const ObjectKey& key, const std::stop_token& stop);

  // Whether it has yet to finish with some pipeline of the namespace.
  [[nodiscard]] bool IsBusyIn(const std::string& ns);
  // From now on, the pipelines of the operator's own namespace count as deleted.
  void EndOwnNamespace() { own_namespace_ending_ = true; }

 private:
  struct RunningJob {
    JobRequest request;
    std::stop_source cancel;
    std::future<JobResult> result;
  };
  struct Tracked {
    Object resource;  // As last seen.
    ReconcileState state;
    StatusEvents events;
    std::optional<RunningJob> running;
  };

  Tracked& Track(const ObjectKey& key);
  // Nothing if the objects are not of the pipeline that is tracked.
  std::optional<ObservedState> Observe(ObservedObjects objects, Tracked& tracked) const;
  void Advance(ObservedState& observed, Tracked& tracked, bool live, const kube::Call& call);
  void StartJob(Job job, const ObservedState& observed, const PlanInput& input, Tracked& tracked);
  void Forget(const ObjectKey& key, Tracked& tracked, const kube::Call& call);

  kube::Client& client_;
  const Settings& settings_;
  const InformerCache& cache_;
  Claims& claims_;
  WorkQueue& queue_;
  kube::EventRecorder events_;
  SourceJobs jobs_;
  std::atomic<bool> own_namespace_ending_ = false;
  std::mutex mutex_;  // Guards the map. An entry belongs to the thread that has its key.
  std::map<ObjectKey, Tracked> tracked_;
  JobPool pool_;  // Last, so that its jobs end before the rest is destroyed.
};

}  // namespace vastcdc::op
