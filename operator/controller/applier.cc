#include "operator/controller/applier.h"

#include "common/base/log.h"
#include "operator/controller/status.h"
#include "operator/source/credentials.h"

namespace vastcdc::op {

Applier::Applier(kube::Client& client, kube::EventRecorder& events, ObservedState& observed,
                 ReconcileState& state, kube::Call call)
    : client_(client),
      events_(events),
      observed_(observed),
      state_(state),
      call_(std::move(call)),
      key_(kube::KeyOf(observed.resource())) {}

void Applier::Take(Step step) {
  switch (step) {
    case Step::kAddFinalizer:
      return SetFinalizer(true);
    case Step::kRecordClaim:
      return RecordClaim();
    case Step::kCreateCheckpoint:
      return CreateCheckpoint();
    case Step::kApplyWorker:
      return Apply(kWorkerResources);
    case Step::kStopWorker:
      return Store(OwnedResource::kDeployment,
                   client_.MergePatch(kube::kDeployment, OwnedKey(OwnedResource::kDeployment, key_),
                                      {{"spec", {{"replicas", 0}}}}, call_));
    case Step::kDeleteWorker:
      return Remove(OwnedResource::kDeployment);
    case Step::kApplyCronJob:
      return Apply(kVerifyResources);
    case Step::kSuspendCronJob:
      return Store(OwnedResource::kCronJob,
                   client_.MergePatch(kube::kCronJob, OwnedKey(OwnedResource::kCronJob, key_),
                                      {{"spec", {{"suspend", true}}}}, call_));
    case Step::kDeleteCronJob:
      return DeleteCronJob();
    case Step::kDeleteCheckpoint:
      return Remove(OwnedResource::kCheckpoint);
    case Step::kForgetClaim:
      return ForgetClaim();
    case Step::kRelease:
      return Release();
  }
}

void Applier::WriteStatus(const Json& status) {
  const Json& resource = observed_.resource();
  const Json metadata{{"namespace", key_.ns},
                      {"name", key_.name},
                      {"uid", kube::UidOf(resource)},
                      {"resourceVersion", kube::VersionOf(resource)}};
  StorePipeline(client_.ApplyStatus(kube::kCdcPipeline,
                                    {{"metadata", metadata}, {"status", status}}, kManager, call_));
}

void Applier::ClearSubscriptions() {
  const Json patch{{"metadata", {{"resourceVersion", kube::VersionOf(observed_.resource())}}},
                   {"status", {{"subscriptions", nullptr}}}};
  StorePipeline(client_.MergePatchStatus(kube::kCdcPipeline, key_, patch, call_));
}

void Applier::RecordEvent(const kube::Event& event) {
  log::Write(event.severity == kube::Severity::kWarning ? log::Level::kWarn : log::Level::kInfo,
             fmt::format("{}: {}: {}", key_.ToString(), event.reason, event.message));
  events_.Record(observed_.resource(), event, call_.stop);
}

void Applier::SetFinalizer(bool present) {
  Json stored = client_.MergePatch(kube::kCdcPipeline, key_,
                                   FinalizerPatch(observed_.resource(), present), call_);
  // A patch that lets the object go may be answered with the object as it was before.
  if (!present) stored["metadata"].erase("finalizers");
  StorePipeline(std::move(stored));
}

void Applier::RecordClaim() {
  const std::optional<Claim> before = RecordedClaim(observed_.resource());
  Json status = OwnStatus(observed_.resource());
  if (before) status["source"].erase("isNextSource");
  status["source"].update(ClaimFields(*state_.granted));
  WriteStatus(status);
  // After a handover the worker drops that slot, or says that it cannot.
  const bool handed_over = before && !before->on_next_source && state_.granted->on_next_source;
  if (before && before->system_id != state_.granted->system_id && !handed_over) {
    RecordEvent(SlotLeftBehind(*before, "source.host now leads to another server"));
  }
}

void Applier::ForgetClaim() {
  const Json& resource = observed_.resource();
  const bool managed =
      ValueAt(resource, {"spec", observed_.desired.source_field(), "slot", "manage"}) != false;
  const std::string why = managed ? state_.why_slot_remains : "source.slot.manage is false";
  if (!why.empty()) RecordEvent(SlotLeftBehind(*RecordedClaim(resource), why));
  Json status = OwnStatus(resource);
  status.erase("source");
  WriteStatus(status);
}

void Applier::CreateCheckpoint() {
  RequireFreeName(OwnedResource::kCheckpoint);
  const Json status = ValueAt(observed_.resource(), {"status"});
  // Any report counts: a worker that has just restarted shows no position, yet may have stored one.
  const bool lost = kube::FieldAt(status, {"worker"}) != nullptr ||
                    kube::FieldAt(status, {"source", "lastLoss"}) != nullptr;
  Store(OwnedResource::kCheckpoint,
        client_.Create(kube::kConfigMap, BuildCheckpoint(key_, lost), call_));
  if (lost) {
    RecordEvent(
        {kube::Severity::kWarning, "CheckpointDeleted",
         "The checkpoint's ConfigMap was deleted. It has been made again and marked as lost, so "
         "that the worker looks for a gap."});
  }
}

void Applier::Apply(std::span<const OwnedResource> resources) {
  for (const OwnedResource owned : resources) {
    if (IsCurrent(owned, observed_, state_)) continue;
    if (!observed_.objects.resources.contains(owned)) RequireFreeName(owned);
    const Json& wanted = observed_.desired.resources.at(owned);
    Store(owned, client_.Apply(KindOf(owned), wanted, kManager, call_));
    state_.applied[owned] = {DigestOf(wanted), observed_.objects.owned(owned).digest};
  }
}

void Applier::DeleteCronJob() {
  for (const OwnedResource owned : kVerifyResources) {
    if (observed_.objects.resources.contains(owned)) Remove(owned);
  }
}

void Applier::Remove(OwnedResource owned) {
  client_.Delete(KindOf(owned), OwnedKey(owned, key_), observed_.objects.owned(owned).uid, call_);
  observed_.objects.resources.erase(owned);
}

void Applier::Release() {
  const std::optional<Claim> claim = RecordedClaim(observed_.resource());
  if (claim) RecordEvent(SlotLeftBehind(*claim, "source.slot.deletionPolicy is Retain"));
  DiscardCredentials(client_, key_, call_);
  SetFinalizer(false);
  log::Info("{}: deleted", key_.ToString());
}

void Applier::RequireFreeName(OwnedResource owned) {
  const std::optional<Json> found = client_.Get(KindOf(owned), OwnedKey(owned, key_), call_);
  if (found) RequireOwned(*found, key_);
}

void Applier::Store(OwnedResource owned, Json stored) {
  observed_.objects.resources[owned] = ObserveResource(owned, std::move(stored));
}

void Applier::StorePipeline(Json stored) {
  observed_.objects.pipeline = std::make_shared<const Json>(ObservePipeline(std::move(stored)));
}

kube::Event SlotLeftBehind(const Claim& claim, std::string_view why) {
  return {kube::Severity::kWarning, "SlotLeftBehind",
          fmt::format("The slot {0} and the publication {1} stay in the database {2} of the server "
                      "with system id {3}, since {4}. The slot holds WAL until a pipeline resumes "
                      "it or you run SELECT pg_drop_replication_slot('{0}');",
                      claim.slot, claim.publication, claim.database, claim.system_id, why)};
}

}  // namespace vastcdc::op
