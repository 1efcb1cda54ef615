#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kStateDirUnusable{"StateDirUnusable", Recovery::kNeedsPerson,
                                         "Give --state-dir a folder that this user can write to."};
inline constexpr Cause kCheckpointUnavailable{
    "CheckpointUnavailable", Recovery::kRetry,
    "The source must keep its log until the checkpoint can be written. If this lasts, check the "
    "space and the rights where the checkpoint is kept."};
inline constexpr Cause kCheckpointTooLarge{"CheckpointTooLarge", Recovery::kNeedsPerson,
                                           "Divide the tables among several pipelines."};
inline constexpr Cause kCheckpointFenced{
    "CheckpointFenced", Recovery::kRetry,
    "If this repeats, look for another pipeline that uses the same checkpoint."};

}  // namespace vastcdc
