#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kSourceChanged{
    "SourceChanged", Recovery::kNeedsPerson,
    "Point source at the server that the stream began on. To go on with this one, set request to "
    "a Reset with a new id."};
inline constexpr Cause kCheckpointLost{
    "CheckpointLost", Recovery::kNeedsPerson,
    "Nothing shows that the slot stands where Kafka does. To go on from the slot, set request to "
    "a Reset with a new id."};
inline constexpr Cause kDrainFailed{
    "DrainFailed", Recovery::kNeedsPerson,
    "Nothing is lost, but with AtLeastOnce the next run may repeat some changes."};

}  // namespace vastcdc
