#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kBadValue{
    "BadValue", Recovery::kNeedsPerson,
    "Report this with the column's type. To go on without the table, add it to tables.exclude."};
inline constexpr Cause kSpillFailed{
    "SpillFailed", Recovery::kRetry,
    "Free space in the folder that large transactions spill to, or set TMPDIR to a larger one."};
inline constexpr Cause kTransactionTooLarge{"TransactionTooLarge", Recovery::kNeedsPerson,
                                            "Raise worker.spillLimit."};

}  // namespace vastcdc
