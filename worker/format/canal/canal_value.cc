#include "worker/format/canal/canal_value.h"

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "common/base/text.h"
#include "worker/format/canal/canal_printing.h"
#include "worker/format/canal/canal_type.h"
#include "worker/format/number_text.h"
#include "worker/format/time_text.h"
#include "worker/model/json_text.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

namespace chrono = std::chrono;

void AppendMysqlClock(std::string& out, const Time& time, std::optional<int> precision) {
  AppendClock(out, time, precision.value_or(time.fraction.empty() ? 0 : 6));
}

bool InMysqlRange(const Date& date) { return date.year >= 1 && date.year <= 9999; }

// Each Render function appends the inside of the string, or returns false if the server's text
// is to be sent instead.

bool RenderBoolean(std::string& out, std::string_view text) {
  const auto value = ParseBoolean(text);
  if (value) out += *value ? '1' : '0';
  return value.has_value();
}

bool RenderDecimal(std::string& out, const ColumnType& type, std::string_view text) {
  const auto decimal = ParseDecimal(text);
  if (decimal) AppendDecimal(out, *decimal, type.scale.value_or(0));
  return decimal.has_value();
}

bool RenderMoney(std::string& out, const ColumnType& type, std::string_view text) {
  const auto units = ParseMoney(text);
  if (units) AppendMoney(out, *units, MoneyScale(type));
  return units.has_value();
}

template <std::floating_point T>
bool RenderFloat(std::string& out, std::string_view text) {
  const auto number = ParseFloat<T>(text);
  if (number) AppendJavaFloat(out, *number);
  return number.has_value();
}

template <typename Bytes>
bool RenderBytes(std::string& out, const Bytes& bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) AppendJsonLatin1(out, bytes[i]);
  return true;
}

// MySQL does not log the zeros that pad a binary(n).
bool RenderBareBytes(std::string& out, const ColumnType& type, std::string_view bytes) {
  const bool is_padded = type.is_mysql && type.base_name == "binary";
  return RenderBytes(out, is_padded ? bytes.substr(0, bytes.find_last_not_of('\0') + 1) : bytes);
}

bool RenderHexBytes(std::string& out, const ColumnType& type, std::string_view text) {
  while (type.base_name == "binary" && text.ends_with("00")) text.remove_suffix(2);
  const auto bytes = ParseHexBytes(text);
  return bytes && RenderBytes(out, *bytes);
}

bool RenderBits(std::string& out, const ColumnType& type, std::string_view text) {
  if (!BitsAreNumber(type)) return false;
  const auto number = ParseInteger<std::uint64_t>(text.empty() ? "0" : text, 2);
  if (number) AppendNumber(out, *number);
  return number.has_value();
}

bool RenderEnum(std::string& out, const ColumnType& type, std::string_view text) {
  const auto number = type.labels.empty() ? std::nullopt : EnumNumber(type, text);
  if (number) AppendNumber(out, *number);
  return number.has_value();
}

bool RenderSet(std::string& out, const ColumnType& type, std::string_view text) {
  const auto mask = SetMask(type, text);
  if (mask) AppendNumber(out, *mask);
  return mask.has_value();
}

bool RenderTime(std::string& out, const ColumnType& type, std::string_view text,
                const TimeZone& zone) {
  auto time = ParseTime(text, type.kind == TypeKind::kTime ? Zoned::kNo : Zoned::kYes);
  if (!time) return false;
  // The offset of the day would make one value, and so one key, differ from summer to winter.
  if (time->offset && *time->offset != zone.standard_offset()) {
    time->seconds += zone.standard_offset() - *time->offset;
    time->seconds -= chrono::floor<chrono::days>(time->seconds);
  }
  AppendMysqlClock(out, *time, type.precision);
  return true;
}

bool RenderTimestamp(std::string& out, const ColumnType& type, std::string_view text,
                     const TimeZone& zone) {
  // A DATETIME comes as MySQL prints it, unless the manifest gives it another precision.
  constexpr int kWholeSize = 19;
  const int digits = type.precision.value_or(0);
  if (type.is_mysql && type.kind == TypeKind::kTimestamp &&
      std::ssize(text) == kWholeSize + (digits > 0 ? digits + 1 : 0)) {
    return false;
  }
  auto timestamp =
      ParseTimestamp(text, type.kind == TypeKind::kTimestamp ? Zoned::kNo : Zoned::kYes);
  if (!timestamp) return false;
  // The zero date is the same in every zone.
  if (timestamp->date.month != 0) {
    if (!InMysqlRange(timestamp->date)) return false;
    if (timestamp->time.offset) timestamp = MoveToZone(*timestamp, zone);
    if (!InMysqlRange(timestamp->date)) return false;
  }
  AppendDate(out, timestamp->date);
  out += ' ';
  AppendMysqlClock(out, timestamp->time, type.precision);
  return true;
}

bool Render(std::string& out, const ColumnType& type, std::string_view text, const TimeZone& zone) {
  using enum TypeKind;
  switch (type.kind) {
    case kBoolean:
      return RenderBoolean(out, text);
    case kDecimal:
      return RenderDecimal(out, type, text);
    case kMoney:
      return RenderMoney(out, type, text);
    case kFloat32:
      return RenderFloat<float>(out, text);
    case kFloat64:
      return RenderFloat<double>(out, text);
    case kHexBytes:
      return RenderHexBytes(out, type, text);
    case kBareBytes:
      return RenderBareBytes(out, type, text);
    case kBits:
      return RenderBits(out, type, text);
    case kYear:
      out += text == "0" ? "0000" : text;
      return true;
    case kEnum:
      return RenderEnum(out, type, text);
    case kText:
      return IsSet(type) && RenderSet(out, type, text);
    case kTime:
    case kTimeWithZone:
      return RenderTime(out, type, text, zone);
    case kTimestamp:
    case kTimestampWithZone:
      return RenderTimestamp(out, type, text, zone);
    default:
      return false;
  }
}

}  // namespace

void AppendCanalValue(std::string& out, const ColumnType& type, std::string_view text,
                      const TimeZone& zone) {
  out += '"';
  if (Render(out, type, text, zone)) {
    out += '"';
    return;
  }
  out.pop_back();
  if (type.kind == TypeKind::kChar) text = text.substr(0, text.find_last_not_of(' ') + 1);
  const bool is_mysql_json = type.kind == TypeKind::kJson && type.is_mysql;
  const std::optional<std::string> json = is_mysql_json ? ReprintJson(text) : std::nullopt;
  AppendJsonString(out, json ? std::string_view(*json) : text);
}

}  // namespace vastcdc
