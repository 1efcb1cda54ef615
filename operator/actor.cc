#include "operator/actor.h"

#include "common/base/log.h"
#include "operator/credentials.h"
#include "operator/status.h"

namespace vastcdc::op {

Actor::Actor(kube::Client& client, kube::EventRecorder& events, Situation& situation,
             Memory& memory, kube::Call call)
    : client_(client),
      events_(events),
      situation_(situation),
      memory_(memory),
      call_(std::move(call)),
      key_(kube::KeyOf(situation.resource())) {}

void Actor::Take(Step step) {
  switch (step) {
    case Step::kAddFinalizer:
      return SetFinalizer(true);
    case Step::kRecordClaim:
      return RecordClaim();
    case Step::kCreateCheckpoint:
      return CreateCheckpoint();
    case Step::kApplyWorker:
      return ApplyWorker();
    case Step::kStopWorker:
      return Keep(Part::kDeployment,
                  client_.MergePatch(kube::kDeployment, PartKey(Part::kDeployment, key_),
                                     {{"spec", {{"replicas", 0}}}}, call_));
    case Step::kDeleteWorker:
      return Remove(Part::kDeployment);
    case Step::kDeleteCheckpoint:
      return Remove(Part::kCheckpoint);
    case Step::kForgetClaim:
      return ForgetClaim();
    case Step::kRelease:
      return Release();
  }
}

void Actor::WriteStatus(const Json& status) {
  const Json& resource = situation_.resource();
  const Json metadata{{"namespace", key_.ns},
                      {"name", key_.name},
                      {"uid", kube::UidOf(resource)},
                      {"resourceVersion", kube::VersionOf(resource)}};
  KeepResource(client_.ApplyStatus(kube::kCdcPipeline, {{"metadata", metadata}, {"status", status}},
                                   kManager, call_));
}

void Actor::Tell(const kube::Event& event) {
  log::Write(event.severity == kube::Severity::kWarning ? log::Level::kWarn : log::Level::kInfo,
             fmt::format("{}: {}: {}", key_.ToString(), event.reason, event.message));
  events_.Record(situation_.resource(), event, call_.stop);
}

void Actor::SetFinalizer(bool present) {
  Json stored = client_.MergePatch(kube::kCdcPipeline, key_,
                                   FinalizerPatch(situation_.resource(), present), call_);
  // A patch that lets the object go may be answered with the object as it was before.
  if (!present) stored["metadata"].erase("finalizers");
  KeepResource(std::move(stored));
}

void Actor::RecordClaim() {
  const std::optional<Claim> before = RecordedClaim(situation_.resource());
  Json status = OwnStatus(situation_.resource());
  status["source"].update(ClaimFields(*memory_.granted));
  WriteStatus(status);
  if (before && before->system_id != memory_.granted->system_id) {
    Tell(SlotLeftBehind(*before, "source.host now leads to another server"));
  }
}

void Actor::ForgetClaim() {
  const Json& resource = situation_.resource();
  const bool managed = ValueAt(resource, {"spec", "source", "slot", "manage"}) != false;
  const std::string why = managed ? memory_.undropped : "source.slot.manage is false";
  if (!why.empty()) Tell(SlotLeftBehind(*RecordedClaim(resource), why));
  Json status = OwnStatus(resource);
  status.erase("source");
  WriteStatus(status);
}

void Actor::CreateCheckpoint() {
  RequireFreeName(Part::kCheckpoint);
  const Json status = ValueAt(situation_.resource(), {"status"});
  // Any report counts: a worker that has just restarted shows no position, yet may have stored one.
  const bool lost = kube::FieldAt(status, {"worker"}) != nullptr ||
                    kube::FieldAt(status, {"source", "lastLoss"}) != nullptr;
  Keep(Part::kCheckpoint, client_.Create(kube::kConfigMap, BuildCheckpoint(key_, lost), call_));
  if (lost) {
    Tell({kube::Severity::kWarning, "CheckpointDeleted",
          "The checkpoint's ConfigMap was deleted. It has been made again and marked as lost, so "
          "that the worker looks for a gap."});
  }
}

void Actor::ApplyWorker() {
  for (const Part part : kWorkerParts) {
    if (IsCurrent(part, situation_, memory_)) continue;
    if (!situation_.snapshot.parts.contains(part)) RequireFreeName(part);
    const Json& wanted = situation_.desired.parts.at(part);
    Keep(part, client_.Apply(KindOf(part), wanted, kManager, call_));
    memory_.applied[part] = {DigestOf(wanted),
                             kube::TextAt(situation_.snapshot.part(part), {"digest"})};
  }
}

void Actor::Remove(Part part) {
  client_.Delete(KindOf(part), PartKey(part, key_), kube::UidOf(situation_.snapshot.part(part)),
                 call_);
  situation_.snapshot.parts.erase(part);
}

void Actor::Release() {
  const std::optional<Claim> claim = RecordedClaim(situation_.resource());
  if (claim) Tell(SlotLeftBehind(*claim, "source.slot.deletionPolicy is Retain"));
  DiscardCredentials(client_, key_, call_);
  SetFinalizer(false);
  log::Info("{}: deleted", key_.ToString());
}

void Actor::RequireFreeName(Part part) {
  const std::optional<Json> found = client_.Get(KindOf(part), PartKey(part, key_), call_);
  if (found) RequireOurs(*found, key_);
}

void Actor::Keep(Part part, Json stored) {
  TrimPart(part, stored);
  situation_.snapshot.parts[part] = std::make_shared<const Json>(std::move(stored));
}

void Actor::KeepResource(Json stored) {
  TrimPipeline(stored);
  situation_.snapshot.pipeline = std::make_shared<const Json>(std::move(stored));
}

kube::Event SlotLeftBehind(const Claim& claim, std::string_view why) {
  return {kube::Severity::kWarning, "SlotLeftBehind",
          fmt::format("The slot {0} and the publication {1} stay in the database {2} of the server "
                      "with system id {3}, since {4}. The slot holds WAL until a pipeline resumes "
                      "it or you run SELECT pg_drop_replication_slot('{0}');",
                      claim.slot, claim.publication, claim.database, claim.system_id, why)};
}

}  // namespace vastcdc::op
