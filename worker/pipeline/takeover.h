#pragma once

#include "worker/pipeline/context.h"
#include "worker/sink/sink.h"
#include "worker/snapshot/plan.h"

// The steps by which an attempt comes to own a stream. Each throws for a gap that is not accepted.
namespace vastcdc {

// What is missing between the checkpoint and a stream that starts there, if anything.
[[nodiscard]] std::optional<Error> FindGapAtStart(const Checkpoint& checkpoint, Source& source,
                                                  StreamStart start);

// Makes the publication and the slot, or a new slot if a gap calls for one.
[[nodiscard]] CapturedTables Provision(WorkerContext& context, Source& source);

// For the holder of the slot: fences earlier workers, and stores where the stream goes on.
// The checkpoint that it returns has a progress with a plan.
[[nodiscard]] Checkpoint TakeOver(WorkerContext& context, Source& source, Sink& sink,
                                  StreamStart start, const CapturedTables& tables,
                                  const snapshot::InUse& in_use);

// For an error from the stream itself. If it means a gap, stores that, so that it can be accepted
// and cannot be forgotten, and throws Reconnecting if the next attempt will accept it.
void NoteIfGap(WorkerContext& context, const Error& error);

}  // namespace vastcdc
