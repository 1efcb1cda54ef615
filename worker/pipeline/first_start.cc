#include "worker/pipeline/first_start.h"

#include "common/base/log.h"
#include "common/spec/names.h"
#include "worker/pipeline/causes.h"

namespace vastcdc {

// What is found is stored before anything is made. Otherwise a crash could forget a gap, or the
// publication of a first start that was cut short could pass for an earlier stream's.
Checkpoint LoadCheckpoint(WorkerContext& context, const SourceIdentity& source) {
  const Pipeline& pipeline = context.pipeline;
  Checkpoint stored = context.store.Load();
  if (!stored.progress) RefuseClaimedSlot(context.store, pipeline, source);
  if (!IsBlank(stored) || !NeedsInference(pipeline)) return stored;
  const WaitContext wait = context.WaitsUntil(context.shutdown);
  const auto admin = context.connectors.OpenSourceAdmin(wait);

  stored = context.store.Begin(InferCheckpoint(pipeline, *admin, context.connectors, wait));
  if (stored.gap) log::Warn("{}: {}", stored.gap->incident.reason, stored.gap->incident.message);
  return stored;
}

void RefuseClaimedSlot(CheckpointStore& store, const Pipeline& pipeline,
                       const SourceIdentity& source) {
  if (const std::optional<std::string> other = store.FindOtherOf(source)) {
    throw Error(kSlotClaimed, "the slot {} belongs to the pipeline whose checkpoint is {}",
                pipeline.source.slot.name, *other);
  }
}

Checkpoint InferCheckpoint(const Pipeline& pipeline, db::SourceAdmin& admin, Connectors& connectors,
                           const WaitContext& wait) {
  const SourceSpec& source = pipeline.source;
  const db::PublicationState publication = admin.FindPublication();
  // As after `drop`. Records in the topics are then of an earlier life.
  if (publication == db::PublicationState::kMissing) return {};
  const bool has_slot = admin.Retention().exists;
  // One of another name may have been made for us by a DBA.
  const bool made_publication =
      publication == db::PublicationState::kOwned &&
      source.publication.name == DerivedName("", pipeline.kube_namespace, pipeline.name);
  if (!has_slot && made_publication) return {.lost = true};
  const auto tables = admin.ListSelected();
  std::optional<std::string> topic;
  for (const Pipeline* subscription : SubscriptionsOf(pipeline)) {
    const auto reader = topic ? nullptr : connectors.OpenSinkReader(*subscription, wait);
    if (!reader) break;
    std::set<std::string> topics;
    for (const TableName& table : tables) topics.insert(TopicFor(*subscription, table));
    topic = reader->FindOwnRecords(topics);
  }
  if (!topic) return {};
  if (!has_slot) return {.lost = true};
  // No server says how old a slot is.
  const std::string message = fmt::format(
      "there is no checkpoint, yet the topic {} has records of this pipeline. The stream goes on "
      "from the slot {}. If that was made again meanwhile, changes are missing: run "
      "`vastcdc verify`.",
      *topic, source.slot.name);
  return {.gap = Gap{.incident = {std::string(kCheckpointLost.reason), message, WallNow()}}};
}

}  // namespace vastcdc
