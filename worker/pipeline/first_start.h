#pragma once

#include "common/db/postgres/client/database.h"
#include "worker/checkpoint/store.h"
#include "worker/sink/sink.h"

// Tells a first start from one that only looks like it, because there is no checkpoint.
namespace vastcdc {

// Throws SlotClaimed if the checkpoint of another pipeline, kept beside ours, has that stream.
void RefuseClaimedSlot(CheckpointStore& store, const SourceIdentity& source);

// Whether only what the pipeline left on the servers can tell. With ExactlyOnce the state topic
// does, and the operator marks a checkpoint that it replaces.
[[nodiscard]] inline bool NeedsWitness(const Pipeline& pipeline) {
  return !pipeline.kafka.exactly_once && pipeline.uid.empty();
}

// Whether the pipeline should have a publication of its own making, and has none, as after `drop`.
// Records in the topics are then of an earlier life. Otherwise `drop` must leave an empty
// checkpoint to say so.
[[nodiscard]] bool LacksOwnPublication(db::Database& database, const SourceSpec& source);

// What stands in for a blank checkpoint. It is empty for a first start. If the pipeline has run
// before, it is marked as lost, or only notes the gap if there is still a slot to go on from.
// Without `kafka_hooks`, the topics are not looked at.
[[nodiscard]] Checkpoint InferCheckpoint(const Pipeline& pipeline, const SecretReader& secrets,
                                         db::Database& database,
                                         const std::optional<SinkHooks>& kafka_hooks);

}  // namespace vastcdc
