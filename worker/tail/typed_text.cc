#include "worker/tail/typed_text.h"

#include <cctz/time_zone.h>

#include <algorithm>

#include "common/base/base64.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "worker/tail/json_members.h"

namespace vastcdc::tail {
namespace {

constexpr std::size_t kLongestDecimal = 100;
constexpr int kLargestScale = 1000;

// The bytes are a big-endian two's complement.
std::vector<std::string> DecimalOf(std::string_view json, int scale) {
  if (!json.starts_with('"') || json.size() > kLongestDecimal) return {};
  const std::string bytes = FromBase64(PlainTextOf(json)).value_or("");
  if (bytes.empty() || scale < 0 || scale > kLargestScale) return {};
  const bool negative = (bytes[0] & 0x80) != 0;
  std::string digits;  // The lowest first.
  const auto multiply_and_add = [&](int factor, int carry) {
    for (std::size_t i = 0; i < digits.size() || carry > 0; ++i) {
      if (i == digits.size()) digits += '0';
      carry += (digits[i] - '0') * factor;
      digits[i] = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
  };
  for (const char byte : bytes) multiply_and_add(256, (negative ? ~byte : byte) & 0xFF);
  if (negative) multiply_and_add(1, 1);
  digits.resize(std::max<std::size_t>(digits.size(), scale + 1), '0');
  if (scale > 0) digits.insert(scale, ".");
  if (negative) digits += '-';
  std::ranges::reverse(digits);
  return {digits};
}

// Its unit depends on the column's precision and on timePrecisionMode, which may have changed.
std::vector<std::string> TimestampsOf(std::int64_t count) {
  constexpr const char* kForm = "%E4Y-%m-%d %H:%M:%E*S";
  using std::chrono::sys_time;
  const cctz::time_zone utc = cctz::utc_time_zone();
  return {cctz::format(kForm, sys_time<Duration>(Duration(count)), utc),
          cctz::format(kForm, WallTime(std::chrono::microseconds(count)), utc),
          cctz::format(kForm, WallTime(std::chrono::microseconds(count / 1000)), utc)};
}

}  // namespace

std::vector<std::string> TypedTextsOf(std::string_view json, const ColumnType* type) {
  if (const JsonMembers parts = ParseMembers(json); parts.size() == 2) {
    return DecimalOf(JsonAt(parts, "value"),
                     ParseInteger<int>(JsonAt(parts, "scale")).value_or(-1));
  }
  // Digits alone are a number's own text, though they can pass for base64.
  const bool is_digits = json.find_first_not_of("\"-.0123456789") == json.npos;
  if (type == nullptr)
    return json.ends_with("=\"") ? DecimalOf(json, 0) : std::vector<std::string>();
  if (type->kind == TypeKind::kDecimal && !is_digits)
    return DecimalOf(json, type->scale.value_or(0));
  const auto days = ParseInteger<std::int32_t>(json);
  if (type->kind == TypeKind::kDate && days) {
    const std::chrono::sys_seconds midnight(std::int64_t{*days} * 24h);
    return {cctz::format("%E4Y-%m-%d", midnight, cctz::utc_time_zone())};
  }
  const auto count = ParseInteger<std::int64_t>(json);
  if (type->kind == TypeKind::kTimestamp && count) return TimestampsOf(*count);
  return {};
}

}  // namespace vastcdc::tail
