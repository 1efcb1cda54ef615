#include "worker/format/wal2json/style.h"

#include <algorithm>

#include "common/base/postgres/lsn.h"
#include "common/base/text.h"
#include "worker/format/number_text.h"
#include "worker/format/time_text.h"
#include "worker/model/json_text.h"

namespace vastcdc::wal2json {
namespace {

bool IsNumber(const ColumnType& type) {
  using enum TypeKind;
  // A domain has an id of its own, which the plugin does not know.
  if (type.is_domain) return false;
  return (type.kind >= kInt8 && type.kind <= kDecimal) || type.kind == kFloat32 ||
         type.kind == kFloat64;
}

// openGauss prints 0.5 as .5, which is not JSON.
void AppendDigits(std::string& out, std::string_view text) {
  if (text.starts_with('-')) out += '-';
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  while (text.size() > 1 && text[0] == '0' && IsDigit(text[1])) text.remove_prefix(1);
  if (text.starts_with('.')) out += '0';
  if (text.ends_with('.')) text.remove_suffix(1);
  out += text;
}

void AppendOffset(std::string& out, std::chrono::seconds offset) {
  const std::chrono::hh_mm_ss parts(offset);
  out += parts.is_negative() ? '-' : '+';
  AppendNumber(out, parts.hours().count(), 2);
  if (parts.minutes().count() == 0 && parts.seconds().count() == 0) return;
  out += ':';
  AppendNumber(out, parts.minutes().count(), 2);
  if (parts.seconds().count() == 0) return;
  out += ':';
  AppendNumber(out, parts.seconds().count(), 2);
}

bool HasPlainYear(const Timestamp& timestamp) {
  return timestamp.date.year >= 1 && timestamp.date.year <= 9999;
}

// False for a year that would need an era or a fifth digit.
bool AppendInZone(std::string& out, const Timestamp& timestamp, const TimeZone& zone) {
  if (!HasPlainYear(timestamp)) return false;
  const Timestamp local = MoveToZone(timestamp, zone);
  if (!HasPlainYear(local)) return false;
  out += '"';
  AppendDate(out, local.date);
  out += ' ';
  AppendClock(out, local.time, 0);
  AppendOffset(out, *local.time.offset);
  out += '"';
  return true;
}

// False if the server's text is to be sent as a string.
bool AppendTyped(std::string& out, const ColumnType& type, std::string_view text,
                 const Style& style) {
  if (type.kind == TypeKind::kTimestampWithZone) {
    const auto timestamp = ParseTimestamp(text, Zoned::kYes);
    return timestamp && AppendInZone(out, *timestamp, style.zone);
  }
  if (type.kind == TypeKind::kBareBytes) {
    AppendHex(out += '"', text);
    out += '"';
  } else if (IsNumber(type) && !style.options.numbers_as_strings && !IsNonFinite(text)) {
    AppendDigits(out, text);
  } else if (type.kind == TypeKind::kBoolean && !type.is_domain) {
    out += ParseBoolean(text).value() ? "true" : "false";
  } else if (type.kind == TypeKind::kHexBytes && !type.is_domain) {
    AppendJsonString(out, ParseHexBytes(text).value().digits);
  } else {
    return false;
  }
  return true;
}

}  // namespace

void Style::AppendValue(std::string& out, const ColumnType& type, const Value& value) const {
  if (value.state == Value::State::kNull) {
    out += "null";
  } else if (value.state == Value::State::kFormatted) {
    out += value.text;
  } else if (!AppendTyped(out, type, value.text, *this)) {
    AppendJsonString(out, value.text);
  }
}

void Style::AppendTime(std::string& out, WallTime time) const {
  namespace chrono = std::chrono;
  const auto second = chrono::floor<chrono::seconds>(time);
  std::string digits;
  AppendNumber(digits, chrono::duration_cast<chrono::microseconds>(time - second).count(), 6);
  digits.erase(digits.find_last_not_of('0') + 1);
  const auto midnight = chrono::floor<chrono::days>(second);
  const chrono::year_month_day date(midnight);
  const Timestamp utc{{static_cast<int>(date.year()), static_cast<int>(unsigned{date.month()}),
                       static_cast<int>(unsigned{date.day()})},
                      {.seconds = second - midnight, .fraction = digits, .offset = 0s}};
  if (!AppendInZone(out, utc, zone)) out += "null";
}

void AppendLsn(std::string& out, std::uint64_t lsn) { AppendJsonString(out, Lsn(lsn).ToString()); }

std::string TableMembers(const TableName& name) {
  return fmt::format(R"(,"schema":{},"table":{})", JsonString(name.schema), JsonString(name.table));
}

// As the plugin prints it under the usual search path.
std::string TypeNameOf(const ColumnType& type) {
  std::string_view name = type.declared;
  if (constexpr std::string_view kUsual = "public."; name.starts_with(kUsual)) {
    name.remove_prefix(kUsual.size());
  }
  if (name.starts_with('"') && std::ranges::count(name, '"') == 2 && name.ends_with('"')) {
    name = name.substr(1, name.size() - 2);
  }
  return JsonString(name);
}

std::vector<std::size_t> KeyInColumnOrder(const TableSchema& schema) {
  std::vector<std::size_t> key = schema.key;
  std::ranges::sort(key);
  return key;
}

}  // namespace vastcdc::wal2json
