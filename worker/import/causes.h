#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kCanalFileUnusable{
    "CanalFileUnusable", Recovery::kNeedsPerson,
    "Name Canal's canal.properties and the instance.properties of instances of one server."};
inline constexpr Cause kBadCanalSetting{"BadCanalSetting", Recovery::kNeedsPerson,
                                        "Correct it in a copy of the file, and import that."};
inline constexpr Cause kTimeZoneNeeded{
    "TimeZoneNeeded", Recovery::kNeedsPerson,
    "Give the zone of Canal's JVM with --time-zone, such as Asia/Shanghai or +08:00."};

}  // namespace vastcdc
