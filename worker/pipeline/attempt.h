#pragma once

#include "worker/pipeline/context.h"

namespace vastcdc {

// Connects, takes over and streams. It returns once it has drained, on shutdown or when it has
// caught up. A failure destroys all that it made, so that the next attempt starts at the slot.
void RunAttempt(WorkerContext& context);

}  // namespace vastcdc
