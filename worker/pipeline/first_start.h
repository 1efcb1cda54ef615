#pragma once

#include "worker/pipeline/context.h"

// Tells a first start from one that only looks like it, because there is no checkpoint.
namespace vastcdc {

// The stored checkpoint, or what InferCheckpoint has stored in place of a blank one. It fences
// nobody. Throws SlotClaimed.
[[nodiscard]] Checkpoint LoadCheckpoint(WorkerContext& context, const SourceIdentity& source);

// Throws SlotClaimed if the checkpoint of another pipeline, kept beside ours, has that stream.
void RefuseClaimedSlot(CheckpointStore& store, const Pipeline& pipeline,
                       const SourceIdentity& source);

// Whether only the servers can show that a checkpoint was lost. With ExactlyOnce the state topic
// does, and the operator marks a checkpoint that it replaces.
[[nodiscard]] inline bool NeedsInference(const Pipeline& pipeline) {
  return !pipeline.kafka.exactly_once && pipeline.uid.empty();
}

// What stands in for a blank checkpoint. It is empty for a first start. If the pipeline has run
// before, it is marked as lost, or only notes the gap if there is still a slot to go on from.

[[nodiscard]] Checkpoint InferCheckpoint(const Pipeline& pipeline, db::SourceAdmin& admin,
                                         Connectors& connectors, const WaitContext& wait);

}  // namespace vastcdc
