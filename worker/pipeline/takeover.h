#pragma once

#include <functional>

#include "worker/pipeline/context.h"
#include "worker/sink/sink.h"
#include "worker/source/source.h"

// The steps by which an attempt comes to own a stream. Each throws for a gap that is not accepted.
namespace vastcdc {

// Makes the publication and the slot, or a new slot if a gap calls for one.
[[nodiscard]] ServedTables Provision(WorkerContext& context, Source& source);

// For the holder of the slot: fences earlier workers, and stores where the stream goes on.
// The checkpoint that it returns has a progress with a plan. `in_use` is as for FirstPlan.
[[nodiscard]] Checkpoint TakeOver(WorkerContext& context, Source& source, Sink& sink,
                                  StreamStart start, const ServedTables& tables,
                                  const std::function<bool(const TableName&)>& in_use);

// For an error from the stream itself. If it means a gap, stores that, so that it can be accepted
// and cannot be forgotten, and throws Reconnecting if the next attempt will accept it.
void NoteIfGap(WorkerContext& context, const Error& error);

}  // namespace vastcdc
