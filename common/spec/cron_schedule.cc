#include "common/spec/cron_schedule.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/base/text.h"

namespace vastcdc {
namespace {

std::vector<std::string_view> CronFields(std::string_view text) {
  static const std::map<std::string_view, std::string_view> macros{
      {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
      {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
      {"@hourly", "0 * * * *"}};
  std::vector<std::string_view> fields = Split(macros.contains(text) ? macros.at(text) : text, ' ');
  std::erase(fields, "");
  return fields;
}

std::optional<unsigned> CronValue(std::string_view text, unsigned least, std::string_view names) {
  const std::vector<std::string_view> all = Split(names, ' ');
  const auto named = std::ranges::find(all, LowerAscii(text));
  if (text.empty() || named == all.end()) return ParseInteger<unsigned>(text);
  return least + static_cast<unsigned>(named - all.begin());
}

}  // namespace

bool CronSchedule::Field::Add(std::string_view item, unsigned least, unsigned most,
                              std::string_view names) {
  const std::size_t slash = item.find('/');
  const bool stepped = slash != std::string_view::npos;
  const auto step = stepped ? ParseInteger<std::uint16_t>(item.substr(slash + 1)) : 1;
  if (!step || *step == 0) return false;

  const std::string_view range = item.substr(0, slash);
  std::optional<unsigned> first = least;
  std::optional<unsigned> last = most;
  if (range == "*" || range == "?") {
    wildcard = wildcard || *step == 1;
  } else if (const std::size_t dash = range.find('-'); dash != std::string_view::npos) {
    first = CronValue(range.substr(0, dash), least, names);
    last = CronValue(range.substr(dash + 1), least, names);
  } else {
    first = CronValue(range, least, names);
    if (!stepped) last = first;
  }
  if (!first || !last || *first < least || *first > *last || *last > most) return false;
  for (unsigned value = *first; value <= *last; value += *step) values.set(value);
  return true;
}

std::optional<CronSchedule> CronSchedule::Parse(std::string_view text) {
  const std::vector<std::string_view> fields = CronFields(text);
  if (fields.size() != 5) return std::nullopt;
  const auto read = [](Field& field, std::string_view list, unsigned least, unsigned most,
                       std::string_view names = "") {
    return std::ranges::all_of(Split(list, ','), [&](std::string_view item) {
      return field.Add(item, least, most, names);
    });
  };
  CronSchedule schedule;
  if (!read(schedule.minutes_, fields[0], 0, 59) || !read(schedule.hours_, fields[1], 0, 23) ||
      !read(schedule.days_, fields[2], 1, 31) ||
      !read(schedule.months_, fields[3], 1, 12,
            "jan feb mar apr may jun jul aug sep oct nov dec") ||
      !read(schedule.weekdays_, fields[4], 0, 6, "sun mon tue wed thu fri sat")) {
    return std::nullopt;
  }
  // A leap year has every date, and every weekday in each month.
  const std::chrono::sys_days leap_year = std::chrono::year(2000) / 1 / 1;
  for (int day = 0; day < 366; ++day) {
    if (schedule.RunsOn(leap_year + std::chrono::days(day))) return schedule;
  }
  return std::nullopt;
}

bool CronSchedule::RunsOn(std::chrono::sys_days day) const {
  const std::chrono::year_month_day date(day);
  const bool by_date = days_.values[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_.values[std::chrono::weekday(day).c_encoding()];
  // If both fields are restricted, cron runs when either matches.
  const bool either = !days_.wildcard && !weekdays_.wildcard;
  return months_.values[static_cast<unsigned>(date.month())] &&
         (either ? by_date || by_weekday : by_date && by_weekday);
}

WallTime CronSchedule::Next(WallTime time) const {
  for (auto day = std::chrono::floor<std::chrono::days>(time);; day += std::chrono::days(1)) {
    if (!RunsOn(day)) continue;
    for (unsigned minute = 0; minute < 24 * 60; ++minute) {
      const WallTime next = day + std::chrono::minutes(minute);
      if (next > time && hours_.values[minute / 60] && minutes_.values[minute % 60]) return next;
    }
  }
}

void CheckVerifySchedule(const nlohmann::json& spec, std::vector<FieldProblem>& problems) {
  const auto at = "/verify/schedule"_json_pointer;
  if (!spec.contains(at) || CronSchedule::Parse(spec[at].get<std::string>())) return;
  problems.push_back(
      {"spec.verify.schedule",
       "must be a cron schedule with a date that exists. Give the minute (0-59), hour (0-23), day "
       "(1-31), month (1-12) and weekday (0-6) in UTC, such as \"30 3 * * *\", or use @daily."});
}

}  // namespace vastcdc
