#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/base/text.h"
#include "worker/format/debezium/writers.h"
#include "worker/format/number_text.h"
#include "worker/format/time_text.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

// JSON has no such numbers, so they are strings.
std::string_view NameOfNonFinite(std::string_view text) {
  if (text.starts_with('-')) return R"("-Infinity")";
  return LowerAscii(text.front()) == 'n' ? R"("NaN")" : R"("Infinity")";
}

template <std::floating_point T>
bool WriteFloating(std::string& out, std::string_view text) {
  const std::optional<T> number = ParseFloat<T>(text);
  if (!number && !IsNonFinite(text)) return false;
  number ? AppendJavaFloat(out, *number) : void(out += NameOfNonFinite(text));
  return true;
}

// Money as a plain decimal in the scratch buffer, and any other text as it is.
std::string_view PlainDecimal(const Form& form, std::string_view text) {
  if (form.type.kind != TypeKind::kMoney) return text;
  std::string& plain = ValueScratch();
  plain.clear();
  AppendMoney(plain, ParseMoney(text).value(), form.type.scale.value_or(0));
  return plain;
}

std::string_view WithoutLastZeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

// Takes a two's complement, highest byte first, and drops the bytes that only repeat the sign.
void AppendShortestBytes(std::string& out, std::string_view bytes) {
  const auto sign_of = [](char byte) {
    return std::bit_cast<std::int8_t>(byte) < 0 ? '\xFF' : '\0';
  };
  while (bytes.size() > 1 && bytes[0] == sign_of(bytes[1])) bytes.remove_prefix(1);
  AppendBase64String(out, bytes);
}

void AppendSmallInteger(std::string& out, std::int64_t number) {
  std::array<char, sizeof number> bytes;
  auto rest = static_cast<std::uint64_t>(number);
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, rest >>= 8U) {
    *byte = static_cast<char>(rest);
  }
  AppendShortestBytes(out, {bytes.data(), bytes.size()});
}

// A number of any size, lowest byte first, that takes its decimal digits from the left.
class LargeInteger {
 public:
  explicit LargeInteger(std::string& bytes) : bytes_(bytes) { bytes_.clear(); }

  void Add(char digit) {
    constexpr std::uint64_t kFullChunk = 10'000'000'000'000'000;  // Times a byte, it still fits.
    chunk_ = chunk_ * 10 + (digit - '0');
    factor_ *= 10;
    if (factor_ == kFullChunk) TakeChunk();
  }

  void AppendTo(std::string& out, bool negative) {
    TakeChunk();
    bytes_ += '\0';
    if (negative) {
      unsigned carry = 1;
      for (char& byte : bytes_) {
        carry += 0xFFU - static_cast<std::uint8_t>(byte);
        byte = static_cast<char>(carry);
        carry >>= 8U;
      }
    }
    std::ranges::reverse(bytes_);
    AppendShortestBytes(out, bytes_);
  }

 private:
  void TakeChunk() {
    for (char& byte : bytes_) {
      chunk_ += factor_ * static_cast<std::uint8_t>(byte);
      byte = static_cast<char>(chunk_);
      chunk_ >>= 8U;
    }
    for (; chunk_ != 0; chunk_ >>= 8U) bytes_ += static_cast<char>(chunk_);
    factor_ = 1;
  }

  std::string& bytes_;
  std::uint64_t chunk_ = 0;
  std::uint64_t factor_ = 1;
};

// The integer that the digits and then `zeros` zeros make, as Java's BigInteger has its bytes.
void AppendUnscaled(std::string& out, const Decimal& number, std::size_t zeros,
                    std::string& scratch) {
  const auto each_digit = [&](auto take) {
    for (const char digit : number.whole) take(digit);
    for (const char digit : number.fraction) take(digit);
    for (std::size_t i = 0; i < zeros; ++i) take('0');
  };
  if (number.whole.size() + number.fraction.size() + zeros <=
      std::numeric_limits<std::int64_t>::digits10) {
    std::int64_t small = 0;
    each_digit([&](char digit) { small = small * 10 + (digit - '0'); });
    return AppendSmallInteger(out, number.negative ? -small : small);
  }
  LargeInteger large(scratch);
  each_digit([&](char digit) { large.Add(digit); });
  large.AppendTo(out, number.negative);
}

}  // namespace

bool WriteBoolean(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::optional<bool> value = ParseBoolean(text);
  if (value) out += *value ? "true" : "false";
  return value.has_value();
}

bool WriteInteger(std::string& out, const Form& /*form*/, std::string_view text) {
  // JSON allows no zeros in front, which a year or a ZEROFILL column can have.
  const std::size_t first = text.find_first_not_of("-0");
  if (first != text.npos && text.starts_with('-')) out += '-';
  out += first == text.npos ? "0" : text.substr(first);
  return true;
}

bool WriteFloat(std::string& out, const Form& /*form*/, std::string_view text) {
  return WriteFloating<float>(out, text);
}

bool WriteDouble(std::string& out, const Form& /*form*/, std::string_view text) {
  return WriteFloating<double>(out, text);
}

bool WriteScaledDecimal(std::string& out, const Form& form, std::string_view text) {
  if (form.type.kind == TypeKind::kMoney) {
    AppendSmallInteger(out, ParseMoney(text).value());
    return true;
  }
  std::optional<Decimal> number = ParseDecimal(text);
  if (!number) return false;
  number->fraction = WithoutLastZeros(number->fraction);
  int zeros = form.type.scale.value_or(0) - static_cast<int>(number->fraction.size());
  for (; zeros < 0 && number->fraction.empty() && !number->whole.empty(); ++zeros) {
    if (!number->whole.ends_with('0')) return false;
    number->whole.remove_suffix(1);
  }
  if (zeros < 0 && !number->fraction.empty()) return false;
  AppendUnscaled(out, *number, std::max(zeros, 0), ValueScratch());
  return true;
}

bool WriteVariableDecimal(std::string& out, const Form& /*form*/, std::string_view text) {
  std::optional<Decimal> number = ParseDecimal(text);
  if (!number) return false;
  number->fraction = WithoutLastZeros(number->fraction);
  AppendNumber(out += R"({"scale":)", number->fraction.size());
  AppendUnscaled(out += R"(,"value":)", *number, 0, ValueScratch());
  out += '}';
  return true;
}

bool WriteDecimalText(std::string& out, const Form& form, std::string_view text) {
  const std::optional<Decimal> number = ParseDecimal(PlainDecimal(form, text));
  if (!number) {
    out += text.starts_with('-')             ? R"("NEGATIVE_INFINITY")"
           : LowerAscii(text.front()) == 'n' ? R"("NAN")"
                                             : R"("POSITIVE_INFINITY")";
    return true;
  }
  AppendDecimal(out += '"', *number, form.type.scale.value_or(0));
  out += '"';
  return true;
}

bool WriteDecimalAsDouble(std::string& out, const Form& form, std::string_view text) {
  return WriteFloating<double>(out, PlainDecimal(form, text));
}

bool WriteBits(std::string& out, const Form& form, std::string_view text) {
  text.remove_prefix(std::min(text.find('1'), text.size()));
  // The MySQL connector keeps the column's width.
  const std::size_t width = form.type.is_mysql ? form.type.length.value_or(0) : 0;
  std::string& bytes = ValueScratch().assign((std::max(text.size(), width) + 7) / 8, '\0');
  for (std::size_t bit = 0; bit < text.size(); ++bit) {
    if (text[text.size() - 1 - bit] == '0') continue;
    bytes[bit / 8] = static_cast<char>(static_cast<std::uint8_t>(bytes[bit / 8]) | 1U << bit % 8);
  }
  AppendBase64String(out, bytes);
  return true;
}

bool WritePoint(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::size_t comma = text.find(',');
  if (!text.starts_with('(') || !text.ends_with(')') || comma == text.npos) return false;
  const std::array parts{text.substr(1, comma - 1),
                         text.substr(comma + 1, text.size() - comma - 2)};
  // Well-known binary: little-endian, the type Point, and the two numbers.
  std::string& binary = ValueScratch().assign("\1\1\0\0\0", 5);
  for (const std::string_view part : parts) {
    double number = 0;
    const char* const end = std::to_address(part.end());
    const auto read = std::from_chars(std::to_address(part.begin()), end, number);
    if (read.ec != std::errc() || read.ptr != end ||
        !(std::isfinite(number) || IsNonFinite(part))) {
      return false;
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
      binary += static_cast<char>(std::bit_cast<std::uint64_t>(number) >> shift);
    }
  }
  WriteFloating<double>(out += R"({"x":)", parts[0]);
  WriteFloating<double>(out += R"(,"y":)", parts[1]);
  AppendBase64String(out += R"(,"wkb":)", binary);
  out += R"(,"srid":null})";
  return true;
}

}  // namespace vastcdc::debezium
