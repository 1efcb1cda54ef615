#include "worker/pipeline/first_start.h"

#include "common/db/postgres/admin/catalog.h"
#include "common/db/postgres/admin/plugin.h"
#include "common/db/postgres/admin/publication.h"
#include "common/db/postgres/admin/slot.h"
#include "common/spec/names.h"
#include "worker/pipeline/causes.h"
#include "worker/sink/kafka/own_records.h"

namespace vastcdc {
namespace {

bool ManagesPublication(const SourceSpec& source) {
  return db::UsesPublication(source) && source.publication.manage;
}

// One of another name, or another role's, may have been made for us by a DBA.
bool HasMadePublication(const Pipeline& pipeline, db::Database& database) {
  const std::string& name = pipeline.source.publication.name;
  if (!ManagesPublication(pipeline.source) ||
      name != DerivedName("", pipeline.kube_namespace, pipeline.name)) {
    return false;
  }
  const auto publication = db::ReadPublication(database, name);
  return publication && publication->owned;
}

std::set<std::string> TopicsOfSelection(const Pipeline& pipeline, db::Database& database) {
  std::set<std::string> topics;
  for (const db::TableFacts& table : db::ReadTables(database)) {
    if (pipeline.tables.selection.Selects(table.name))
      topics.insert(TopicFor(pipeline, table.name));
  }
  return topics;
}

}  // namespace

void RefuseClaimedSlot(CheckpointStore& store, const SourceIdentity& source) {
  if (const std::optional<std::string> other = store.FindOtherOf(source)) {
    throw Error(kSlotClaimed, "the slot {} belongs to the pipeline whose checkpoint is {}",
                source.slot, *other);
  }
}

bool LacksOwnPublication(db::Database& database, const SourceSpec& source) {
  return ManagesPublication(source) && !db::ReadPublication(database, source.publication.name);
}

Checkpoint InferCheckpoint(const Pipeline& pipeline, const SecretReader& secrets,
                           db::Database& database, const std::optional<SinkHooks>& kafka_hooks) {
  const SourceSpec& source = pipeline.source;
  if (LacksOwnPublication(database, source)) return {};
  const bool has_slot = db::ReadSlot(database, source).has_value();
  if (!has_slot && HasMadePublication(pipeline, database)) return {.lost = true};
  if (!kafka_hooks) return {};
  const std::optional<std::string> topic = kafka::FindOwnRecords(
      pipeline.kafka, secrets, *kafka_hooks, TopicsOfSelection(pipeline, database));
  if (!topic) return {};
  if (!has_slot) return {.lost = true};
  // No server says how old a slot is.
  return {.last_gap = Incident{
              std::string(kCheckpointLost.reason),
              fmt::format("there is no checkpoint, yet the topic {} has records of this pipeline. "
                          "The stream goes on from the slot {}. If that was made again meanwhile, "
                          "changes are missing: run `vastcdc verify`.",
                          *topic, source.slot.name),
              WallNow()}};
}

}  // namespace vastcdc
