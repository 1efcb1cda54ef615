#pragma once

#include "worker/handover/side.h"
#include "worker/pipeline/context.h"

// Carries out the request Handover, between runs of the supervisor, which knows only one source.
//
// Why it is right. It stores two things, each with one write of the checkpoint while no attempt
// runs. The first is the start: a place in the next source's log, taken before anything is judged
// or awaited, so that every later write there is streamed. The second is the switch, once the old
// source is read-only and a run has caught up with it: the start becomes the progress, in a
// generation above the old one, which therefore also wins over the sink's record. A crash before
// either write repeats the steps that lead to it. After the switch, the start of the stream is an
// ordinary resume, and a log that is gone by then is an ordinary gap.
namespace vastcdc::handover {

// As Supervise, on the source in effect. The context has the manifest's whole pipeline. `sides` are
// its source and its nextSource, and null if it has none.
void SuperviseSources(const WorkerContext& context, const Sides* sides);

}  // namespace vastcdc::handover
