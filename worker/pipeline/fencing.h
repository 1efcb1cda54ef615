#pragma once

#include "worker/pipeline/context.h"
#include "worker/pipeline/subscription_start.h"
#include "worker/pipeline/topic_watch.h"
#include "worker/sink/sink.h"

// The steps by which an attempt comes to own a stream: they gather the facts for recovery.h, and
// carry out its decisions. Each throws for a gap that is not accepted.
namespace vastcdc {

// Makes the source keep a log, or a new one if a gap calls for that.
[[nodiscard]] CapturedTables Provision(WorkerContext& context, Source& source);

// For the holder of the source's lock: fences earlier workers, and stores where the stream goes on.
// The checkpoint that it returns has a progress with tables. It begins the watch, unless `topics`
// is null.
[[nodiscard]] Checkpoint TakeOver(WorkerContext& context, const Roster& roster, Source& source,
                                  Sink& sink, ChangeStream& stream, CapturedTables& captured,
                                  SinkReader* topics, TopicWatch& watch);

// For an error from the stream itself. If it means a gap, stores that, so that it can be accepted
// and cannot be forgotten, and throws Reconnecting if the next attempt will accept it.
void NoteIfGap(WorkerContext& context, const Error& error);

}  // namespace vastcdc
