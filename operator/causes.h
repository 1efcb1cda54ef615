#pragma once

#include "common/base/error.h"

// Why the operator cannot serve a pipeline, beyond the causes of the database and the API server.
namespace vastcdc::op {

inline constexpr Cause kSlotClaimed{
    "SlotClaimed", Recovery::kNeedsPerson,
    "Delete that pipeline, or create this one again with another source.slot.name."};
inline constexpr Cause kPublicationClaimed{
    "PublicationClaimed", Recovery::kNeedsPerson,
    "Set source.publication.manage to false in both, or create this one again with another "
    "source.publication.name."};
inline constexpr Cause kSlotExists{
    "SlotExists", Recovery::kNeedsPerson,
    "To read it and never drop it, set source.slot.manage to false. Otherwise drop it, or create "
    "this pipeline again with another source.slot.name."};
inline constexpr Cause kPublicationExists{
    "PublicationExists", Recovery::kNeedsPerson,
    "To use it and never change it, set source.publication.manage to false. Otherwise drop it, or "
    "create this pipeline again with another source.publication.name."};
inline constexpr Cause kAnotherServer{"AnotherServer", Recovery::kNeedsPerson,
                                      "Point source.host at the server that has the slot."};
inline constexpr Cause kNameTaken{"NameTaken", Recovery::kNeedsPerson,
                                  "Remove that object, or give the pipeline another name."};
inline constexpr Cause kVerifyFailed{"VerifyFailed", Recovery::kNeedsPerson,
                                     "See `kubectl describe pod` and the pod's log."};
inline constexpr Cause kVerifyOutOfMemory{"VerifyOutOfMemory", Recovery::kNeedsPerson,
                                          "Raise worker.resources.limits.memory."};

}  // namespace vastcdc::op
