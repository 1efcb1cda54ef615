#pragma once

#include "common/base/error.h"

namespace vastcdc::verify {

inline constexpr Cause kComparisonTooLarge{
    "ComparisonTooLarge", Recovery::kNeedsPerson,
    "Raise worker.spillLimit, and see that TMPDIR has the room."};

}  // namespace vastcdc::verify
