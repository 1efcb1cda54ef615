#pragma once

#include "common/base/error.h"

namespace vastcdc {

// Its detail says what to write instead.
inline constexpr Cause kInvalidManifest{"InvalidManifest", Recovery::kNeedsPerson, ""};
inline constexpr Cause kSecretUnreadable{
    "SecretUnreadable", Recovery::kNeedsPerson,
    "Provide the secret, or correct the reference to it in the manifest."};
inline constexpr Cause kUnknownSubscription{
    "UnknownSubscription", Recovery::kNeedsPerson,
    "Name one of spec.subscriptions, or default for the top level's own topics."};
inline constexpr Cause kCheckpointDamaged{
    "CheckpointDamaged", Recovery::kNeedsPerson,
    "Restore it, or delete it: the stream then resumes where the slot is, and AtLeastOnce may "
    "repeat some changes."};
inline constexpr Cause kCheckpointTooNew{
    "CheckpointTooNew", Recovery::kNeedsPerson,
    "Run the version of VastCDC that wrote it, or a later one."};

}  // namespace vastcdc
