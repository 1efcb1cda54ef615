#pragma once

#include "common/base/error.h"

namespace vastcdc::handover {

inline constexpr Cause kHandoverWaiting{
    "HandoverWaiting", Recovery::kRetry,
    "The stream goes on meanwhile, and no write on the next source is lost from now on."};
// Its detail says what to do.
inline constexpr Cause kHandoverRefused{"HandoverRefused", Recovery::kNeedsPerson, ""};
inline constexpr Cause kMessagesDiffer{
    "MessagesDiffer", Recovery::kNeedsPerson,
    "Take the manifest that `vastcdc check --fix-handover` prints, or alter the next source's "
    "table."};
inline constexpr Cause kMinorDifference{
    "MinorDifference", Recovery::kNeedsPerson,
    "A Handover accepts this. If a consumer would not, alter the next source's table."};
inline constexpr Cause kSlotLeftBehind{
    "SlotLeftBehind", Recovery::kNeedsPerson,
    "Drop the slot there, since it holds WAL that nothing will read."};

}  // namespace vastcdc::handover
