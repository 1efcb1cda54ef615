#pragma once

#include "common/spec/pipeline.h"
#include "worker/checkpoint/store.h"

namespace vastcdc {

// Removes the managed slot and publication, Kafka's state record and the checkpoint. Topics stay.
// It can be repeated. Throws SlotBusy, having changed nothing, while a worker is streaming.
void TearDown(const Pipeline& pipeline, const SecretReader& secrets, CheckpointStore& store);

}  // namespace vastcdc
