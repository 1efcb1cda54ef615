#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kBadValue{
    "BadValue", Recovery::kNeedsPerson,
    "Report this with the column's type. To go on, set onBadRow to DeadLetter."};
inline constexpr Cause kRowMismatch{
    "RowMismatch", Recovery::kNeedsPerson,
    "Report this with the server's version. To go on, set onBadRow to DeadLetter."};
inline constexpr Cause kKeyMissing{
    "KeyMissing", Recovery::kNeedsPerson,
    "Give the table REPLICA IDENTITY FULL, and set onBadRow to DeadLetter to pass the changes "
    "that were made without it."};
inline constexpr Cause kBadText{"BadText", Recovery::kNeedsPerson,
                                "Check source.encoding. To go on, set onBadRow to DeadLetter."};
inline constexpr Cause kRecordTooLarge{
    "RecordTooLarge", Recovery::kNeedsPerson,
    "Raise kafka.maxMessageBytes and the topic's max.message.bytes, or set onBadRow to "
    "DeadLetter."};
// Not a fault: the attempt has to end so that the next one starts from a known state.
inline constexpr Cause kReconnecting{"Reconnecting", Recovery::kRetry, ""};
inline constexpr Cause kSpillFailed{
    "SpillFailed", Recovery::kRetry,
    "Free space in the folder that large transactions spill to, or set TMPDIR to a larger one."};
inline constexpr Cause kTransactionTooLarge{"TransactionTooLarge", Recovery::kNeedsPerson,
                                            "Raise worker.spillLimit."};
inline constexpr Cause kComparisonTooLarge{
    "ComparisonTooLarge", Recovery::kNeedsPerson,
    "Raise worker.spillLimit, and see that TMPDIR has the room."};

}  // namespace vastcdc
