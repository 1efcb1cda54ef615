#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kUnknownTimeZone{
    "UnknownTimeZone", Recovery::kNeedsPerson,
    "Set timeZone to a name such as Asia/Shanghai, which needs the tzdata package, or to an "
    "offset such as +08:00."};
inline constexpr Cause kUnsupportedValue{
    "UnsupportedValue", Recovery::kNeedsPerson,
    "Choose options of kafka.debezium that can hold it, such as decimalHandlingMode string, "
    "timePrecisionMode isostring, bigintUnsignedHandlingMode precise or no schemas, or set "
    "onBadRow to DeadLetter."};

}  // namespace vastcdc
