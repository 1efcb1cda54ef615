#include "worker/model/value_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "common/base/text.h"

namespace vastcdc {
namespace {

// Reads a text from the left. A failure is remembered, so a parser asks only once, at its end.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void Expect(char c) { Require(Skip(c)); }
  bool SkipSuffix(std::string_view suffix) {
    if (!rest_.ends_with(suffix)) return false;
    rest_.remove_suffix(suffix.size());
    return true;
  }
  std::string_view Digits() {
    std::size_t count = 0;
    while (count < rest_.size() && IsDigit(rest_[count])) ++count;
    const std::string_view digits = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return digits;
  }
  int Number(std::size_t fewest_digits, int largest) {
    // Not from_chars, which takes several times as long for two digits.
    std::int64_t number = 0;
    std::size_t count = 0;
    for (; count < rest_.size() && IsDigit(rest_[count]) && number <= largest; ++count) {
      number = number * 10 + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    Require(count >= fewest_digits && number <= largest);
    return ok_ ? static_cast<int>(number) : 0;
  }
  void Require(bool condition) { ok_ = ok_ && condition; }

  [[nodiscard]] bool done() const { return ok_ && rest_.empty(); }

  template <typename T>
  [[nodiscard]] std::optional<T> Finish(const T& result) const {
    if (!done()) return std::nullopt;
    return result;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// Nearly all timestamps begin as 2024-03-01 08:00:00 does, which needs no scanning.
constexpr std::string_view kUsualTimestamp = "0000-00-00 00:00:00";

bool ReadUsualTimestamp(std::string_view text, Timestamp& timestamp) {
  if (text.size() < kUsualTimestamp.size() || text.ends_with('C')) return false;
  bool fits = true;
#pragma GCC unroll 19
  for (std::size_t i = 0; i < kUsualTimestamp.size(); ++i) {
    fits &= kUsualTimestamp[i] == '0' ? IsDigit(text[i]) : text[i] == kUsualTimestamp[i];
  }
  const auto two = [&](std::size_t i) { return (text[i] - '0') * 10 + text[i + 1] - '0'; };
  if (!fits || two(11) > 23 || two(14) > 59 || two(17) > 59) return false;
  const Date& date = timestamp.date = {two(0) * 100 + two(2), two(5), two(8)};
  timestamp.time.seconds = std::chrono::seconds(two(11) * 3600 + two(14) * 60 + two(17));
  return (std::chrono::year(date.year) / date.month / date.day).ok();
}

Date ScanDate(Scanner& in) {
  constexpr int kLastYear = 5'874'897;
  constexpr int kYearsInCycle = 400;  // The calendar repeats, and chrono's years end at 32767.
  const bool before_christ = in.SkipSuffix(" BC");
  Date date;
  date.year = in.Number(4, kLastYear);
  in.Expect('-');
  date.month = in.Number(2, 12);
  in.Expect('-');
  date.day = in.Number(2, 31);
  if (before_christ) date.year = 1 - date.year;
  const bool zero = date.year == 0 && date.month == 0 && date.day == 0;
  in.Require(zero || (std::chrono::year(date.year % kYearsInCycle) / date.month / date.day).ok());
  return date;
}

std::chrono::seconds ScanOffset(Scanner& in) {
  const bool west = in.Skip('-');
  if (!west) in.Expect('+');
  // AT TIME ZONE can give a timetz an offset far beyond the 16 hours that a literal may have.
  constexpr int kMostHours = std::numeric_limits<std::int32_t>::max() / 3600;
  std::chrono::seconds offset = std::chrono::hours(in.Number(2, kMostHours));
  if (in.Skip(':')) offset += std::chrono::minutes(in.Number(2, 59));
  if (in.Skip(':')) offset += std::chrono::seconds(in.Number(2, 59));
  return west ? -offset : offset;
}

void ScanRestOfTime(Scanner& in, Zoned zoned, Time& time) {
  if (in.Skip('.')) {
    const std::string_view digits = in.Digits();
    in.Require(!digits.empty());
    time.fraction = digits.substr(0, digits.find_last_not_of('0') + 1);
  }
  if (zoned == Zoned::kYes) time.offset = ScanOffset(in);
}

Time ScanTime(Scanner& in, int last_hour, Zoned zoned) {
  Time time;
  time.seconds = std::chrono::hours(in.Number(2, last_hour));
  in.Expect(':');
  time.seconds += std::chrono::minutes(in.Number(2, 59));
  in.Expect(':');
  time.seconds += std::chrono::seconds(in.Number(2, 59));
  ScanRestOfTime(in, zoned, time);
  return time;
}

bool IsHexDigit(char c) { return IsDigit(c) || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'f'); }

int HexValue(char digit) { return IsDigit(digit) ? digit - '0' : LowerAscii(digit) - 'a' + 10; }

template <typename T>
bool IsInteger(std::string_view text) {
  return ParseInteger<T>(text).has_value();
}

bool IsBits(std::string_view text, std::optional<int> length) {
  return text.find_first_not_of("01") == text.npos &&
         (!length || text.size() <= static_cast<std::size_t>(*length));
}

// VastBase leaves out the hyphens.
bool IsUuid(std::string_view text) {
  const auto hyphens = std::ranges::count(text, '-');
  return (hyphens == 0 || hyphens == 4) && text.size() - hyphens == 32 &&
         std::ranges::count_if(text, IsHexDigit) == 32;
}

}  // namespace

bool FitsType(const ColumnType& type, std::string_view text) {
  using enum TypeKind;
  // MySQL can store days that no calendar has, such as 2024-02-00.
  if (type.is_mysql && (type.kind == kDate || type.kind == kTimestamp)) return IsUtf8(text);
  switch (type.kind) {
    case kBoolean:
      return ParseBoolean(text).has_value();
    case kInt8:
    case kUint8:
      // One type is signed on some servers and unsigned on others, and no catalog says which.
      return IsInteger<std::int8_t>(text) || IsInteger<std::uint8_t>(text);
    case kInt16:
      return IsInteger<std::int16_t>(text);
    case kInt32:
      return IsInteger<std::int32_t>(text);
    case kInt64:
      return IsInteger<std::int64_t>(text);
    case kUint16:
    case kYear:
      return IsInteger<std::uint16_t>(text);
    case kUint32:
    case kObjectId:
      return IsInteger<std::uint32_t>(text);
    case kUint64:
      return IsInteger<std::uint64_t>(text);
    case kDecimal:
      return ParseDecimal(text) || IsNonFinite(text);
    case kMoney:
      return ParseMoney(text).has_value();
    case kFloat32:
      return ParseFloat<float>(text) || IsNonFinite(text);
    case kFloat64:
      return ParseFloat<double>(text) || IsNonFinite(text);
    case kHexBytes:
      return ParseHexBytes(text).has_value();
    case kBareBytes:
      return true;
    case kBits:
      return IsBits(text, type.length);
    case kDate:
      return ParseDate(text) || IsNonFinite(text);
    case kTime:
      return ParseTime(text, Zoned::kNo).has_value();
    case kTimeWithZone:
      return ParseTime(text, Zoned::kYes).has_value();
    case kTimestamp:
      return ParseTimestamp(text, Zoned::kNo) || IsNonFinite(text);
    case kTimestampWithZone:
      return ParseTimestamp(text, Zoned::kYes) || IsNonFinite(text);
    case kEnum:
      return type.labels.empty() ? IsUtf8(text) : EnumNumber(type, text).has_value();
    case kText:
      return IsSet(type) ? SetMask(type, text).has_value() : IsUtf8(text);
    case kUuid:
      return IsUuid(text);
    case kChar:
    case kVarchar:
    case kInterval:
    case kJson:
    case kNetworkAddress:
    case kOther:
      return IsUtf8(text);
  }
  return false;
}

bool IsNonFinite(std::string_view text) {
  const auto is = [&text](std::string_view word) {
    return std::ranges::equal(text, word, {}, [](char c) { return LowerAscii(c); });
  };
  if (is("nan")) return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return is("infinity") || is("inf");
}

std::optional<bool> ParseBoolean(std::string_view text) {
  // The digits are those of MySQL-compatible databases, the words those of the text plugins.
  if (text == "t" || text == "1" || text == "true") return true;
  if (text == "f" || text == "0" || text == "false") return false;
  return std::nullopt;
}

std::optional<Decimal> ParseDecimal(std::string_view text) {
  Scanner in(text);
  Decimal decimal;
  decimal.negative = in.Skip('-');
  decimal.whole = in.Digits();
  if (in.Skip('.')) decimal.fraction = in.Digits();
  in.Require(!decimal.whole.empty() || !decimal.fraction.empty());
  return in.Finish(decimal);
}

std::optional<std::int64_t> ParseMoney(std::string_view text) {
  Scanner in(text);
  const int sign = in.Skip('-') ? -1 : 1;
  in.Expect('$');
  std::int64_t units = 0;
  const auto add = [&](std::string_view digits) {
    // Each digit carries the sign, because the lowest value has no positive twin.
    for (const char digit : digits) {
      in.Require(!__builtin_mul_overflow(units, 10, &units) &&
                 !__builtin_add_overflow(units, sign * (digit - '0'), &units));
    }
    return digits.size();
  };
  add(in.Digits());
  while (in.Skip(',')) in.Require(add(in.Digits()) == 3);
  in.Expect('.');
  in.Require(add(in.Digits()) > 0);
  return in.Finish(units);
}

template <std::floating_point T>
std::optional<T> ParseFloat(std::string_view text) {
  T value = 0;
  const char* const end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}
template std::optional<float> ParseFloat(std::string_view text);
template std::optional<double> ParseFloat(std::string_view text);

char HexBytes::operator[](std::size_t index) const {
  return static_cast<char>(HexValue(digits[2 * index]) * 16 + HexValue(digits[2 * index + 1]));
}

std::optional<HexBytes> ParseHexBytes(std::string_view text) {
  if (text.starts_with("\\x")) text.remove_prefix(2);
  if (text.size() % 2 != 0 || !std::ranges::all_of(text, IsHexDigit)) return std::nullopt;
  return HexBytes{text};
}

std::optional<std::size_t> FindLabel(const ColumnType& type, std::string_view text) {
  const auto label = std::ranges::find(type.labels, text);
  if (label == type.labels.end()) return std::nullopt;
  return label - type.labels.begin();
}

std::optional<std::size_t> EnumNumber(const ColumnType& type, std::string_view text) {
  if (const auto index = FindLabel(type, text)) return *index + 1;
  return text.empty() ? std::optional<std::size_t>(0) : std::nullopt;
}

std::optional<std::uint64_t> SetMask(const ColumnType& type, std::string_view text) {
  std::uint64_t mask = 0;
  while (!text.empty()) {
    const std::string_view label = text.substr(0, text.find(','));
    const auto index = FindLabel(type, label);
    if (!index || *index >= std::numeric_limits<std::uint64_t>::digits) return std::nullopt;
    mask |= std::uint64_t{1} << *index;
    text.remove_prefix(std::min(label.size() + 1, text.size()));
  }
  return mask;
}

std::optional<Date> ParseDate(std::string_view text) {
  Scanner in(text);
  return in.Finish(ScanDate(in));
}

std::optional<Time> ParseTime(std::string_view text, Zoned zoned) {
  Scanner in(text);
  const bool negative = zoned == Zoned::kNo && in.Skip('-');
  Time time = ScanTime(in, zoned == Zoned::kNo ? 838 : 24, zoned);
  time.negative = negative;
  return in.Finish(time);
}

std::optional<Timestamp> ParseTimestamp(std::string_view text, Zoned zoned) {
  // One result for all paths is built in place. Copying it took longer than parsing.
  std::optional<Timestamp> timestamp(std::in_place);
  Scanner in(text);
  if (ReadUsualTimestamp(text, *timestamp)) {
    in = Scanner(text.substr(kUsualTimestamp.size()));
    ScanRestOfTime(in, zoned, timestamp->time);
    if (in.done()) return timestamp;
    in = Scanner(text);
  }
  timestamp->date = ScanDate(in);
  in.Expect(' ');
  timestamp->time = ScanTime(in, 23, zoned);
  if (!in.done()) timestamp.reset();
  return timestamp;
}

}  // namespace vastcdc
