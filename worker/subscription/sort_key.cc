#include "worker/subscription/sort_key.h"

#include <cctz/civil_time.h>

#include <algorithm>
#include <bit>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

// The first byte of the key of a number or a time. NaN sorts last, as in PostgreSQL.
constexpr char kRankLowest = 0;
constexpr char kRankNegative = 1;
constexpr char kRankFinite = 2;
constexpr char kRankHighest = 3;
constexpr char kRankNan = 4;
constexpr std::uint64_t kSignBit = 1ULL << 63U;

enum class SortForm {
  kNone,
  kNumber,
  kFloat,
  kBoolean,
  kText,
  kPadded,
  kUuid,
  kHex,
  kBytes,
  kDay,
  kInstant,
  kClock
};

SortForm SortFormOf(const ColumnType& type) {
  using enum TypeKind;
  if ((type.kind >= kInt8 && type.kind <= kDecimal) || type.kind == kYear || type.kind == kBits)
    return SortForm::kNumber;
  switch (type.kind) {
    case kFloat32:
    case kFloat64:
      return SortForm::kFloat;
    case kBoolean:
      return SortForm::kBoolean;
    case kVarchar:
    case kText:
    case kEnum:
      return SortForm::kText;
    case kChar:
      return SortForm::kPadded;
    case kUuid:
      return SortForm::kUuid;
    case kHexBytes:
      return SortForm::kHex;
    case kBareBytes:
      return SortForm::kBytes;
    case kDate:
      return SortForm::kDay;
    case kTimestamp:
    case kTimestampWithZone:
      return SortForm::kInstant;
    case kTime:
      return SortForm::kClock;
    default:
      return SortForm::kNone;
  }
}

bool AppendNumberKey(std::string& key, std::string_view text) {
  std::optional<Decimal> number = ParseDecimal(text);
  if (!number) return false;
  auto& [negative, whole, fraction] = *number;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  key += kRankFinite;
  AppendInteger(key, static_cast<std::uint32_t>(whole.size()));
  key.append(whole).append(fraction);
  if (!negative || (whole.empty() && fraction.empty())) return true;
  // The larger its magnitude, the lower it sorts, also if it only has more digits.
  key += '\0';
  for (char& byte : key) byte = static_cast<char>(~static_cast<unsigned char>(byte));
  key.front() = kRankNegative;
  return true;
}

bool AppendFloatKey(std::string& key, TypeKind kind, std::string_view text) {
  const std::optional<double> value = kind == TypeKind::kFloat32
                                          ? std::optional<double>(ParseFloat<float>(text))
                                          : ParseFloat<double>(text);
  if (!value) return false;
  const auto bits = std::bit_cast<std::uint64_t>(*value == 0 ? 0.0 : *value);
  AppendInteger(key += kRankFinite, (bits & kSignBit) != 0 ? ~bits : bits | kSignBit);
  return true;
}

void AppendSignedKey(std::string& key, std::int64_t number) {
  AppendInteger(key += kRankFinite, static_cast<std::uint64_t>(number) ^ kSignBit);
}

bool AppendInstantKey(std::string& key, const std::optional<Timestamp>& at) {
  if (!at) return false;
  const auto seconds = at->time.seconds - at->time.offset.value_or(std::chrono::seconds());
  AppendSignedKey(key, cctz::civil_second(at->date.year, at->date.month, at->date.day) -
                           cctz::civil_second() + seconds.count());
  key += at->time.fraction;
  return true;
}

bool AppendClockKey(std::string& key, const std::optional<Time>& time) {
  if (!time) return false;
  std::int64_t nanos = time->seconds.count();
  for (std::size_t i = 0; i < 9; ++i)
    nanos = 10 * nanos + (i < time->fraction.size() ? time->fraction[i] - '0' : 0);
  AppendSignedKey(key, time->negative ? -nanos : nanos);
  return true;
}

// For the forms that can be infinite.
bool AppendRankedKey(std::string& key, const ColumnType& type, SortForm form,
                     std::string_view text) {
  if (IsNonFinite(text)) {
    key += text.front() == '-' ? kRankLowest : text == "NaN" ? kRankNan : kRankHighest;
    return true;
  }
  if (form == SortForm::kNumber) return AppendNumberKey(key, text);
  if (form == SortForm::kFloat) return AppendFloatKey(key, type.kind, text);
  if (form == SortForm::kClock) return AppendClockKey(key, ParseTime(text, Zoned::kNo));
  if (form == SortForm::kInstant) {
    return AppendInstantKey(
        key, ParseTimestamp(text, type.kind == TypeKind::kTimestamp ? Zoned::kNo : Zoned::kYes));
  }
  const std::optional<Date> day = ParseDate(text);
  return day && AppendInstantKey(key, Timestamp{*day});
}

bool AppendBytesKey(std::string& key, std::string_view hex) {
  const std::optional<HexBytes> bytes = ParseHexBytes(hex);
  for (std::size_t i = 0; bytes && i < bytes->size(); ++i) key += (*bytes)[i];
  return bytes.has_value();
}

}  // namespace

Comparability ComparabilityOf(const ColumnType& type) {
  const SortForm form = SortFormOf(type);
  if (form == SortForm::kNone) return Comparability::kNone;
  // The order of labels can change without a change of any row.
  const bool has_labels = type.kind == TypeKind::kEnum || IsSet(type);
  return has_labels || form == SortForm::kBoolean ? Comparability::kEquality
                                                  : Comparability::kOrder;
}

std::optional<std::string_view> SortKey(const ColumnType& type, std::string_view text,
                                        std::string& buffer) {
  const SortForm form = SortFormOf(type);
  buffer.clear();
  switch (form) {
    case SortForm::kNone:
      return std::nullopt;
    case SortForm::kText:
    case SortForm::kBytes:
      return text;
    case SortForm::kPadded:
      return text.substr(0, text.find_last_not_of(' ') + 1);
    case SortForm::kUuid:
      return buffer = LowerAscii(text);
    case SortForm::kBoolean:
      if (const std::optional<bool> value = ParseBoolean(text)) return *value ? "t" : "f";
      return std::nullopt;
    case SortForm::kHex:
      if (AppendBytesKey(buffer, text)) return buffer;
      return std::nullopt;
    default:
      if (AppendRankedKey(buffer, type, form, text)) return buffer;
      return std::nullopt;
  }
}

std::optional<std::string> SortKeyOfLiteral(const ColumnType& type, std::string literal) {
  const SortForm form = SortFormOf(type);
  std::string buffer;
  if (form == SortForm::kBytes)
    return AppendBytesKey(buffer, literal) ? std::optional(buffer) : std::nullopt;
  if (form == SortForm::kUuid && !FitsType(type, LowerAscii(literal))) return std::nullopt;
  if (form == SortForm::kInstant && !IsNonFinite(literal)) {  // ISO 8601's spellings too.
    std::ranges::replace(literal, 'T', ' ');
    if (literal.ends_with('Z')) literal.replace(literal.size() - 1, 1, "+00");
    if (ParseDate(literal)) literal += " 00:00:00";
  }
  const std::optional<std::string_view> key = SortKey(type, literal, buffer);
  return key ? std::optional<std::string>(*key) : std::nullopt;
}

std::string_view LiteralFormOf(const ColumnType& type) {
  switch (SortFormOf(type)) {
    case SortForm::kBoolean:
      return "true or false";
    case SortForm::kUuid:
      return "a UUID with its hyphens";
    case SortForm::kHex:
    case SortForm::kBytes:
      return "hex digits, two for each byte";
    case SortForm::kDay:
      return "a date, such as 2026-03-01";
    case SortForm::kInstant:
      return type.kind == TypeKind::kTimestamp
                 ? "a time without an offset, such as 2026-03-01T16:00:00"
                 : "a time with its offset, such as 2026-03-01T16:00:00+08:00";
    case SortForm::kClock:
      return "a time of day, such as 16:00:00";
    default:
      return "a number, such as 12.5";
  }
}

}  // namespace vastcdc
