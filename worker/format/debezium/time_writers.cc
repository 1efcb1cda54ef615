#include <cctz/civil_time.h>

#include <algorithm>
#include <limits>

#include "common/base/text.h"
#include "worker/format/debezium/writers.h"
#include "worker/format/number_text.h"
#include "worker/format/time_text.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

using Int64Limits = std::numeric_limits<std::int64_t>;

constexpr std::int64_t kSecondsInDay = 86'400;
constexpr int kMicroDigits = 6;

// Debezium's stand-ins for the infinities.
constexpr Date kLastDate{-5'877'611, 6, 21};
constexpr Date kFirstDate{-5'877'611, 6, 22};
constexpr std::string_view kLastTimestamp = "294247-01-10 04:00:25.2";
constexpr std::string_view kFirstTimestamp = "290309-12-21 19:59:27.6 BC";
// Ours for 0000-00-00: where a lenient calendar puts the day 0 of the month 0.
constexpr Date kZeroDate{-1, 11, 30};

bool IsInfinite(std::string_view text) { return IsNonFinite(text) && LowerAscii(text[0]) != 'n'; }

std::optional<Date> DateOf(std::string_view text) {
  const std::optional<Date> date = ParseDate(text);
  if (!date && IsInfinite(text)) return text.starts_with('-') ? kFirstDate : kLastDate;
  return date && date->month == 0 ? kZeroDate : date;
}

std::optional<Timestamp> TimestampOf(std::string_view text, Zoned zoned) {
  std::optional<Timestamp> timestamp = ParseTimestamp(text, zoned);
  if (!timestamp && IsInfinite(text)) {
    timestamp = ParseTimestamp(text.starts_with('-') ? kFirstTimestamp : kLastTimestamp, zoned);
  }
  if (timestamp && timestamp->date.month == 0) timestamp->date = kZeroDate;
  return timestamp;
}

std::int64_t DaysSinceEpoch(const Date& date) {
  // The calendar repeats, and chrono's years end at 32767.
  constexpr int kCycleYears = 400;
  constexpr std::int64_t kCycleDays = 146'097;
  const std::chrono::sys_days day(std::chrono::year(date.year % kCycleYears) / date.month /
                                  date.day);
  return day.time_since_epoch().count() + date.year / kCycleYears * kCycleDays;
}

// In units of `digits` digits, without the finer ones. Nothing if it does not fit.
std::optional<std::int64_t> CountOf(std::int64_t seconds, std::string_view fraction, int digits) {
  std::int64_t count = seconds;
  for (std::size_t i = 0; i < static_cast<std::size_t>(digits); ++i) {
    const int digit = i < fraction.size() ? fraction[i] - '0' : 0;
    if (__builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, digit, &count)) {
      return std::nullopt;
    }
  }
  return count;
}

void AppendIsoDate(std::string& out, Date date) {
  if (date.year < 0) out += '-';
  if (date.year > 9999) out += '+';
  date.year = std::abs(date.year);
  AppendDate(out, date);
}

void AppendIsoTimestamp(std::string& out, const Timestamp& timestamp, int width) {
  AppendIsoDate(out += '"', timestamp.date);
  AppendClock(out += 'T', timestamp.time, width);
  out += "Z\"";
}

void MoveToUtc(Timestamp& timestamp) {
  const cctz::civil_second utc(timestamp.date.year, timestamp.date.month, timestamp.date.day, 0, 0,
                               (timestamp.time.seconds - *timestamp.time.offset).count());
  timestamp.date = {static_cast<int>(utc.year()), utc.month(), utc.day()};
  timestamp.time.seconds = std::chrono::seconds(utc - cctz::civil_second(cctz::civil_day(utc)));
}

// Each part has its own sign.
struct Interval {
  std::int64_t years = 0;
  std::int64_t months = 0;
  std::int64_t days = 0;
  std::int64_t hours = 0;
  std::int64_t minutes = 0;
  std::int64_t micros = 0;
};

std::string_view TakeUntil(std::string_view& text, char mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// `clock` is such as 1000:05:06.5, without its sign.
bool ReadIntervalClock(std::string_view clock, std::int64_t sign, Interval& interval) {
  const auto hours = ParseInteger<std::uint32_t>(TakeUntil(clock, ':'));
  const auto minutes = ParseInteger<std::uint8_t>(TakeUntil(clock, ':'));
  const auto seconds = ParseInteger<std::uint8_t>(TakeUntil(clock, '.'));
  if (!hours || !minutes || !seconds || !std::ranges::all_of(clock, IsDigit)) return false;
  interval.hours = sign * *hours;
  interval.minutes = sign * *minutes;
  interval.micros = sign * CountOf(*seconds, clock, kMicroDigits).value();
  return true;
}

// As IntervalStyle=postgres prints it, such as "-1 years +2 mons 3 days -04:05:06.5".
std::optional<Interval> ParseInterval(std::string_view text) {
  Interval interval;
  do {
    std::string_view number = TakeUntil(text, ' ');
    const std::int64_t sign = number.starts_with('-') ? -1 : 1;
    if (sign < 0 || number.starts_with('+')) number.remove_prefix(1);
    if (text.empty()) {
      return ReadIntervalClock(number, sign, interval) ? std::optional(interval) : std::nullopt;
    }
    const std::string_view unit = TakeUntil(text, ' ');
    std::int64_t* const part = unit.starts_with("year")  ? &interval.years
                               : unit.starts_with("mon") ? &interval.months
                               : unit.starts_with("day") ? &interval.days
                                                         : nullptr;
    const auto count = ParseInteger<std::uint32_t>(number);
    if (part == nullptr || !count) return std::nullopt;
    *part = sign * *count;
  } while (!text.empty());
  return interval;
}

}  // namespace

bool WriteDays(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::optional<Date> date = DateOf(text);
  if (date) AppendNumber(out, DaysSinceEpoch(*date));
  return date.has_value();
}

bool WriteTimeCount(std::string& out, const Form& form, std::string_view text) {
  const Time time = ParseTime(text, Zoned::kNo).value();
  const std::int64_t count = CountOf(time.seconds.count(), time.fraction, form.digits).value();
  if (count > std::numeric_limits<std::int32_t>::max() && form.node.type == "int32") return false;
  AppendNumber(out, time.negative ? -count : count);
  return true;
}

bool WriteTimestampCount(std::string& out, const Form& form, std::string_view text) {
  const std::optional<Timestamp> timestamp = TimestampOf(text, Zoned::kNo);
  if (!timestamp) return false;
  std::optional<std::int64_t> count =
      CountOf(DaysSinceEpoch(timestamp->date) * kSecondsInDay + timestamp->time.seconds.count(),
              timestamp->time.fraction, form.digits);
  if (!count && IsInfinite(text)) {
    count = text.starts_with('-') ? Int64Limits::min() : Int64Limits::max();
  }
  if (count) AppendNumber(out, *count);
  return count.has_value();
}

bool WriteIsoDate(std::string& out, const Form& form, std::string_view text) {
  const std::optional<Date> date = DateOf(text);
  if (!date) return WriteString(out, form, text);
  AppendIsoDate(out += '"', *date);
  out += "Z\"";
  return true;
}

bool WriteIsoTime(std::string& out, const Form& form, std::string_view text) {
  constexpr std::chrono::seconds kDay(kSecondsInDay);
  Time time = ParseTime(text, Zoned{form.type.kind == TypeKind::kTimeWithZone}).value();
  if (time.negative || time.seconds > kDay) return WriteString(out, form, text);
  time.seconds = ((time.seconds - time.offset.value_or(kDay)) % kDay + kDay) % kDay;
  AppendClock(out += '"', time, 0);
  out += "Z\"";
  return true;
}

bool WriteIsoTimestamp(std::string& out, const Form& form, std::string_view text) {
  const std::optional<Timestamp> timestamp = TimestampOf(text, Zoned::kNo);
  if (!timestamp) return WriteString(out, form, text);
  AppendIsoTimestamp(out, *timestamp, 0);
  return true;
}

bool WriteZonedTimestamp(std::string& out, const Form& form, std::string_view text) {
  std::optional<Timestamp> timestamp = TimestampOf(text, Zoned::kYes);
  if (!timestamp) {
    if (!IsInfinite(text)) return WriteString(out, form, text);
    out += text.starts_with('-') ? R"("-infinity")" : R"("infinity")";
    return true;
  }
  if (timestamp->time.offset->count() != 0) MoveToUtc(*timestamp);
  AppendIsoTimestamp(out, *timestamp, form.digits);
  return true;
}

bool WriteIntervalMicros(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::optional<Interval> parts = ParseInterval(text);
  if (!parts) return false;
  constexpr std::int64_t kSecondsInMonth = 2'629'800;  // A twelfth of 365.25 days, as in Debezium.
  const std::int64_t seconds = (parts->years * 12 + parts->months) * kSecondsInMonth +
                               parts->days * kSecondsInDay +
                               (parts->hours * 60 + parts->minutes) * 60;
  std::optional<std::int64_t> micros = CountOf(seconds, "", kMicroDigits);
  if (!micros || __builtin_add_overflow(*micros, parts->micros, &*micros)) return false;
  AppendNumber(out, *micros);
  return true;
}

bool WriteIsoInterval(std::string& out, const Form& form, std::string_view text) {
  const std::optional<Interval> parts = ParseInterval(text);
  if (!parts) return WriteString(out, form, text);
  AppendNumber(out += "\"P", parts->years);
  AppendNumber(out += 'Y', parts->months);
  AppendNumber(out += 'M', parts->days);
  AppendNumber(out += "DT", parts->hours);
  AppendNumber(out += 'H', parts->minutes);
  out += parts->micros < 0 ? "M-" : "M";
  AppendNumber(out, std::abs(parts->micros), kMicroDigits + 1);
  out.insert(out.size() - kMicroDigits, 1, '.');
  out.erase(out.find_last_not_of('0') + 1);
  if (out.ends_with('.')) out.pop_back();
  out += "S\"";
  return true;
}

}  // namespace vastcdc::debezium
