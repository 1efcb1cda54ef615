#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/state/schema.h"

// Readers of the texts that the servers print with DateStyle=ISO, bytea_output=hex and
// lc_monetary=C. None allocates or throws, and their results borrow from the text.
namespace vastcdc {

// Whether `text` is a value of `type`. If it is, every format can encode it. A refusal stops the
// pipeline, so the kinds that formats pass on unread need only be UTF-8.
[[nodiscard]] bool FitsType(const ColumnType& type, std::string_view text);

// NaN or an infinity, of a number or a date.
[[nodiscard]] bool IsNonFinite(std::string_view text);

[[nodiscard]] std::optional<bool> ParseBoolean(std::string_view text);

struct Decimal {
  bool negative = false;
  std::string_view whole;  // Empty in ".5", which is how openGauss prints 0.5.
  std::string_view fraction;
};
// This and the parsers below take finite values only.
[[nodiscard]] std::optional<Decimal> ParseDecimal(std::string_view text);

// All the digits as one number, so "-$1,234.50" is -123450. The column's scale places the point.
[[nodiscard]] std::optional<std::int64_t> ParseMoney(std::string_view text);

// For float and double.
template <std::floating_point T>
[[nodiscard]] std::optional<T> ParseFloat(std::string_view text);

struct HexBytes {
  std::string_view digits;

  [[nodiscard]] std::size_t size() const { return digits.size() / 2; }
  [[nodiscard]] char operator[](std::size_t index) const;
};
[[nodiscard]] std::optional<HexBytes> ParseHexBytes(std::string_view text);

// The index of the label, from 0.
[[nodiscard]] std::optional<std::size_t> FindLabel(const ColumnType& type, std::string_view text);
// From 1. The empty text is 0: a MySQL-compatible database stores it for a value that is no label.
[[nodiscard]] std::optional<std::size_t> EnumNumber(const ColumnType& type, std::string_view text);
// A bit for each of the labels between commas, the first label's being the lowest.
[[nodiscard]] std::optional<std::uint64_t> SetMask(const ColumnType& type, std::string_view text);
[[nodiscard]] inline bool IsSet(const ColumnType& type) {
  return type.kind == TypeKind::kText && !type.labels.empty();
}

// A day of the Gregorian calendar, or the 0000-00-00 of a MySQL-compatible database.
struct Date {
  int year = 0;  // 1 BC is 0, and 2 BC is -1.
  int month = 0;
  int day = 0;
};

struct Time {
  // Since midnight. 24:00 is allowed, and MySQL-compatible databases go to 838 hours either way.
  std::chrono::seconds seconds{};
  bool negative = false;
  std::string_view fraction;                   // The digits, without zeros at the end.
  std::optional<std::chrono::seconds> offset;  // East of UTC.
};

struct Timestamp {
  Date date;
  Time time;
};

enum class Zoned : bool { kNo, kYes };

[[nodiscard]] std::optional<Date> ParseDate(std::string_view text);
[[nodiscard]] std::optional<Time> ParseTime(std::string_view text, Zoned zoned);
[[nodiscard]] std::optional<Timestamp> ParseTimestamp(std::string_view text, Zoned zoned);

}  // namespace vastcdc
