#include "worker/format/time_text.h"

#include <algorithm>
#include <utility>

#include "worker/format/number_text.h"
#include "worker/model/three_fields.h"

namespace vastcdc {

void AppendFraction(std::string& out, std::string_view digits, int width) {
  const int padding = std::max(width - static_cast<int>(digits.size()), 0);
  if (digits.empty() && padding == 0) return;
  out += '.';
  out += digits;
  if (padding > 0) out.append(padding, '0');
}

void AppendClock(std::string& out, const Time& time, int width) {
  const std::chrono::hh_mm_ss clock(time.seconds);
  if (time.negative) out += '-';
  AppendThreeFields(out, clock.hours().count(), 2, ':', clock.minutes().count(),
                    clock.seconds().count());
  AppendFraction(out, time.fraction, width);
}

void AppendDate(std::string& out, const Date& date) {
  if (date.year >= 0) return AppendThreeFields(out, date.year, 4, '-', date.month, date.day);
  AppendNumber(out, date.year, 4);
  out += '-';
  AppendNumber(out, date.month, 2);
  out += '-';
  AppendNumber(out, date.day, 2);
}

Timestamp MoveToZone(Timestamp timestamp, const TimeZone& zone) {
  namespace chrono = std::chrono;
  const chrono::sys_days day(chrono::year(timestamp.date.year) / timestamp.date.month /
                             timestamp.date.day);
  const chrono::sys_seconds instant = day + timestamp.time.seconds - *timestamp.time.offset;
  const chrono::seconds offset = zone.OffsetAt(instant);
  if (std::exchange(timestamp.time.offset, offset) == offset) return timestamp;
  const chrono::sys_seconds local = instant + *timestamp.time.offset;
  const auto midnight = chrono::floor<chrono::days>(local);
  const chrono::year_month_day date(midnight);
  timestamp.date = {static_cast<int>(date.year()), static_cast<int>(unsigned{date.month()}),
                    static_cast<int>(unsigned{date.day()})};
  timestamp.time.seconds = local - midnight;
  return timestamp;
}

}  // namespace vastcdc
