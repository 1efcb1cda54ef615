#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "worker/format/time_zone.h"
#include "worker/model/value_text.h"

namespace vastcdc {

// A point and the digits, if there are any. Pads to `width` but never cuts, which would change the
// value.
void AppendFraction(std::string& out, std::string_view digits, int width);

// HH:MM:SS and a fraction of at least `width` digits, without the offset.
void AppendClock(std::string& out, const Time& time, int width);

// YYYY-MM-DD, for a year that is not negative.
void AppendDate(std::string& out, const Date& date);

// The same instant as the clocks of `zone` show it. `timestamp` needs an offset and a year of four
// digits at most.
[[nodiscard]] Timestamp MoveToZone(Timestamp timestamp, const TimeZone& zone);

}  // namespace vastcdc
