#include "worker/format/canal/canal_printing.h"

#include <algorithm>
#include <cstdint>

#include "common/base/text.h"
#include "worker/format/number_text.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

std::string SignificantDigits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (IsDigit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

// MySQL's JSON has integers, doubles and decimals. Its text shows which a number is only where a
// double would not be printed so.
std::string ReprintNumber(std::string_view number) {
  const std::optional<Decimal> plain = ParseDecimal(number);
  const bool has_decimal_zeros = plain && plain->fraction.size() > 1 && number.ends_with('0');
  if (const auto real = has_decimal_zeros ? std::nullopt : ParseFloat<double>(number)) {
    std::string java;
    AppendJavaFloat(java, *real);
    if (SignificantDigits(java) == SignificantDigits(number)) return java;
  }
  if (plain) number.remove_suffix(plain->fraction.size() - PrintedFractionDigits(plain->fraction));
  return std::string(number);
}

// A text with some parts replaced, from left to right. It is copied only once one is.
class EditedText {
 public:
  explicit EditedText(std::string_view text) : text_(text) {}

  void Replace(std::size_t start, std::size_t size, std::string_view with) {
    if (text_.substr(start, size) == with) return;
    edited_.append(text_.substr(copied_, start - copied_)).append(with);
    copied_ = start + size;
  }

  std::optional<std::string> Take() {
    if (copied_ == 0) return std::nullopt;
    return std::move(edited_.append(text_.substr(copied_)));
  }

 private:
  std::string_view text_;
  std::string edited_;
  std::size_t copied_ = 0;
};

// Both take the place where the token begins, and return where it ends.

std::size_t EditJsonString(std::string_view json, std::size_t at, EditedText& edited) {
  const auto escape = [&](std::size_t size, char code) {
    edited.Replace(at, size, "\\u00" + ToHex({&code, 1}));
  };
  for (++at; at + 1 < json.size() && json[at] != '"'; ++at) {
    const char next = json[at + 1];
    if (json[at] == '\\') {
      if (next == 'b' || next == 'f') escape(2, next == 'b' ? '\b' : '\f');
      ++at;
    } else if (json[at] == '\x7f') {
      escape(1, '\x7f');
    } else if (json[at] == '\xc2' && static_cast<std::uint8_t>(next) <= 0xA0) {
      escape(2, next);  // U+0080 to U+00A0.
      ++at;
    }
  }
  return at + 1;
}

std::size_t EditJsonNumber(std::string_view json, std::size_t at, EditedText& edited) {
  const std::string_view number =
      json.substr(at, json.find_first_not_of("0123456789+-.eE", at) - at);
  if (!ParseInteger<std::int64_t>(number) && !ParseInteger<std::uint64_t>(number)) {
    edited.Replace(at, number.size(), ReprintNumber(number));
  }
  return at + number.size();
}

}  // namespace

std::size_t PrintedFractionDigits(std::string_view fraction) {
  constexpr std::size_t kGroupDigits = 9;
  const std::size_t in_groups = fraction.size() - fraction.size() % kGroupDigits;
  if (fraction.find_first_not_of('0', in_groups) != std::string_view::npos) return fraction.size();
  return std::min(std::max<std::size_t>(in_groups, 1), fraction.size());
}

std::optional<std::string> ReprintJson(std::string_view json) {
  EditedText edited(json);
  for (std::size_t at = 0; at < json.size();) {
    if (json[at] == '"') {
      at = EditJsonString(json, at, edited);
    } else if (IsDigit(json[at]) || json[at] == '-') {
      at = EditJsonNumber(json, at, edited);
    } else {
      ++at;
    }
  }
  return edited.Take();
}

}  // namespace vastcdc
