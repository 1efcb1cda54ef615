#include "operator/controller/reconciler.h"

#include "common/base/log.h"
#include "common/kube/causes.h"
#include "operator/controller/applier.h"
#include "operator/controller/status.h"
#include "operator/controller/subscription_status.h"
#include "operator/source/credentials.h"

namespace vastcdc::op {
namespace {

constexpr JobPool::Limits kJobLimits{.threads = 16, .per_group = 3, .slow = 8};
// Above the longest run of steps. Only an admission webhook that undoes a write can reach it.
constexpr int kMaxSteps = 12;

JobPool::Group GroupOf(const JobRequest& request) {
  const Endpoint& server = request.pipeline.source.endpoints.front();
  // Making a slot can wait minutes for a transaction.
  return {.name = fmt::format("{}:{}:{}", server.host, server.port, server.replication_port),
          .slow = request.job == Job::kProvision};
}

bool ChangesSomething(const PlanInput& input) {
  return NextStep(input) || NextJob(input).value_or(Job::kMeasure) != Job::kMeasure;
}

// Returns the failure that the status should show. Races and outages are thrown instead.
std::optional<Error> TakeSteps(Applier& applier, const ObservedState& observed,
                               const ReconcileState& state) {
  try {
    for (int taken = 0; const auto step = NextStep(PlanInputOf(observed, state)); ++taken) {
      if (taken == kMaxSteps) {
        throw Error(kube::kApiRejected, "the API server does not store what the operator writes");
      }
      applier.Take(*step);
    }
  } catch (const Error& error) {
    if (error.retryable() && error.cause() != kube::kApiUnavailable) throw;
    return error;
  }
  return std::nullopt;
}

}  // namespace

Reconciler::Reconciler(kube::Client& client, const Settings& settings, const InformerCache& cache,
                       Claims& claims, WorkQueue& queue)
    : client_(client),
      settings_(settings),
      cache_(cache),
      claims_(claims),
      queue_(queue),
      events_(client, kManager),
      jobs_(client, claims),
      pool_(kJobLimits) {}

void Reconciler::Reconcile(const ObjectKey& key, const std::stop_token& stop) {
  const kube::Call call{stop};
  Tracked& tracked = Track(key);
  if (auto& running = tracked.running;
      running && running->result.wait_for(0s) == std::future_status::ready) {
    tracked.state.RecordResult(running->request, running->result.get(), Now());
    running.reset();
  }
  // A settled pipeline costs no request, and nothing is changed from cached objects alone.
  std::optional<ObservedState> observed = Observe(cache_.Cached(key), tracked);
  const bool live = !observed || ChangesSomething(PlanInputOf(*observed, tracked.state));
  if (live) observed = Observe(cache_.Live(key, call), tracked);
  if (observed) {
    Advance(*observed, tracked, live, call);
  } else {
    Forget(key, tracked, call);
  }
}

bool Reconciler::IsBusyIn(const std::string& ns) {
  const std::scoped_lock lock(mutex_);
  const auto first = tracked_.lower_bound({ns, ""});
  return first != tracked_.end() && first->first.ns == ns;
}

Reconciler::Tracked& Reconciler::Track(const ObjectKey& key) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = tracked_.try_emplace(key);
  if (added) queue_.Add({key.ns, ""});
  return entry->second;
}

std::optional<ObservedState> Reconciler::Observe(ObservedObjects objects, Tracked& tracked) const {
  const Object resource = objects.pipeline;
  if (!resource || (tracked.resource && kube::UidOf(*tracked.resource) != kube::UidOf(*resource))) {
    return std::nullopt;
  }
  tracked.resource = resource;
  DesiredState desired = BuildDesiredState(*resource, settings_, objects.checkpoint().handover);
  ObservedState observed{.objects = std::move(objects),
                         .desired = std::move(desired),
                         .namespace_ending = own_namespace_ending_ &&
                                             kube::KeyOf(*resource).ns == settings_.own_namespace,
                         .now = Now(),
                         .wall = WallNow()};
  TrackWorker(observed, tracked.state);
  return observed;
}

void Reconciler::Advance(ObservedState& observed, Tracked& tracked, bool live,
                         const kube::Call& call) {
  ReconcileState& state = tracked.state;
  // A drop is never cancelled, since the loss is recorded before it.
  if (auto& running = tracked.running; running && running->request.job != Job::kEnforceWalLimit &&
                                       running->request.generation < observed.generation()) {
    running->cancel.request_stop();
  }
  Applier applier(client_, events_, observed, state, call);
  const std::optional<Error> failure = live ? TakeSteps(applier, observed, state) : std::nullopt;
  const PlanInput input = PlanInputOf(observed, state);
  if (input.deleting && !input.has_finalizer) {
    state.released = true;
    return;
  }
  if (const std::optional<Job> job = NextJob(input)) StartJob(*job, observed, input, tracked);
  queue_.Add(kube::KeyOf(observed.resource()), NextReconcile(observed, state));

  const ReadyCondition ready = ComputeReadyCondition(observed, state, failure);
  const Json status = BuildStatus(observed, state, ready);
  const Object before = observed.objects.pipeline;
  if (status != OwnStatus(*before)) applier.WriteStatus(status);
  for (const kube::Event& event :
       tracked.events.Unrecorded(*before, status, ready, observed.wall)) {
    applier.RecordEvent(event);
  }
  // Only now, so that InSync has taken in the last suspensions.
  if (HasStaleSubscriptions(observed, state)) applier.ClearSubscriptions();
  if (failure) throw Error(*failure);
}

void Reconciler::StartJob(Job job, const ObservedState& observed, const PlanInput& input,
                          Tracked& tracked) {
  const std::optional<Claim> claim = RecordedClaim(observed.resource());
  const Pipeline& pipeline = *observed.desired.pipeline;
  const std::string& stored_slot = observed.objects.checkpoint().slot;
  const DesiredState& desired = observed.desired;
  // Right after a handover, the claim is still that of the server that was left.
  const bool has_claim_here = claim && (claim->on_next_source || !desired.on_next_source);
  JobRequest request{.job = job,
                     .pipeline = QualifyHosts(settings_.own_namespace, pipeline),
                     .generation = observed.generation(),
                     .cluster_name = ClusterNameOf(observed.resource(), settings_),
                     .is_new = !input.claimed && !input.has_pods,
                     .resumes = input.has_checkpoint &&
                                (stored_slot.empty() || stored_slot == pipeline.source.slot.name),
                     .system_id = has_claim_here ? claim->system_id : "",
                     .on_next_source = desired.on_next_source};
  if (desired.idle) request.idle = QualifyHosts(settings_.own_namespace, *desired.idle);
  const auto promise = std::make_shared<std::promise<JobResult>>();
  const std::stop_source cancel;
  tracked.running = {request, cancel, promise->get_future()};
  tracked.state.running = job;
  pool_.Submit(GroupOf(request), [this, request, promise, cancel](const std::stop_token& shutdown) {
    std::stop_source stop = cancel;
    const std::stop_callback pass_on(shutdown, [&stop] { stop.request_stop(); });
    promise->set_value(jobs_.Run(request, stop.get_token()));
    queue_.Add(KeyOfPipeline(request.pipeline));
  });
}

// The pipeline has gone, perhaps because someone removed its finalizer.
void Reconciler::Forget(const ObjectKey& key, Tracked& tracked, const kube::Call& call) {
  if (tracked.running) {
    tracked.running->cancel.request_stop();  // Its end brings the key back.
    return;
  }
  DiscardCredentials(client_, key, call);
  if (const Object& resource = tracked.resource) {
    if (const auto claim = RecordedClaim(*resource); claim && !tracked.state.released) {
      const kube::Event event = SlotLeftBehind(*claim, "the pipeline's finalizer was removed");
      log::Warn("{}: {}", key.ToString(), event.message);
      events_.Record(*resource, event, call.stop);
    }
    claims_.Release(kube::UidOf(*resource));
    queue_.Add(key);  // Another of the same name may have taken its place.
  }
  const std::scoped_lock lock(mutex_);
  tracked_.erase(key);
  queue_.Add({key.ns, ""});
}

}  // namespace vastcdc::op
