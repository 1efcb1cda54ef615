#pragma once

#include "worker/pipeline/context.h"

namespace vastcdc {

// Runs attempts until one drains or a shutdown is asked for. Unless it is to stay up, it throws
// the first error that needs a person.
void Supervise(WorkerContext& context);

}  // namespace vastcdc
