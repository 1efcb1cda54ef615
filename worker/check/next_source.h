#pragma once

#include "worker/check/check.h"
#include "worker/handover/side.h"

namespace vastcdc::check {

// Adds all that a Handover needs: of the next source, whose probes these are, and of the messages.
// It changes nothing.
void CheckNextSource(Checklist& list, const handover::Sides& sides, const Probes& probes,
                     const Checkpoint& stored);

}  // namespace vastcdc::check
