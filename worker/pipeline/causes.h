#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kSourceChanged{
    "SourceChanged", Recovery::kNeedsPerson,
    "Point source at the server that the stream began on. To go on with this one, set request to "
    "a Reset with a new id."};
inline constexpr Cause kCheckpointLost{
    "CheckpointLost", Recovery::kNeedsPerson,
    "Nothing shows that the slot stands where Kafka does. Set request to a Resync with a new id to "
    "send what the topics may lack, or to a Reset to go on from the slot."};
inline constexpr Cause kSlotClaimed{
    "SlotClaimed", Recovery::kNeedsPerson,
    "Give this pipeline another source.slot.name. If it is that pipeline under a new name, rename "
    "the checkpoint's file too."};
inline constexpr Cause kTooManySubscribedTables{
    "TooManySubscribedTables", Recovery::kNeedsPerson,
    "Include fewer tables, or move some subscriptions to another pipeline."};
inline constexpr Cause kRequestRefused{
    "RequestRefused", Recovery::kNeedsPerson,
    "The stream goes on. Correct that, and the request is carried out under the same id."};
inline constexpr Cause kWorkerBehind{
    "WorkerBehind", Recovery::kNeedsPerson,
    "The worker's log or status says what holds it up. Verify again once it has caught up."};
inline constexpr Cause kDrainFailed{
    "DrainFailed", Recovery::kNeedsPerson,
    "Nothing is lost, but with AtLeastOnce the next run may repeat some changes."};

}  // namespace vastcdc
