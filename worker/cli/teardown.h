#pragma once

#include <functional>

#include "common/base/wait_context.h"
#include "common/db/source_admin.h"
#include "common/spec/pipeline.h"
#include "worker/checkpoint/store.h"

namespace vastcdc {

// Removes the managed slot and publication, the sink's own progress and the checkpoint. Topics
// stay. It can be repeated. Throws SlotBusy, having changed nothing, while a worker is streaming.
// `forget_sink_state` is called only with ExactlyOnce.
void TearDown(const Pipeline& pipeline, db::SourceAdmin& admin, CheckpointStore& store,
              const std::function<void(const WaitContext&)>& forget_sink_state);

}  // namespace vastcdc
