#include "worker/source/mysql/decoding/binary_json.h"

#include <algorithm>
#include <cmath>

#include "common/base/base64.h"
#include "common/base/text.h"
#include "worker/model/json_text.h"
#include "worker/source/mysql/decoding/cells.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

enum JsonType : std::uint8_t {
  kJsonSmallObject,
  kJsonLargeObject,
  kJsonSmallArray,
  kJsonLargeArray,
  kJsonLiteral,
  kJsonShort,
  kJsonUnsignedShort,
  kJsonLong,
  kJsonUnsignedLong,
  kJsonLongLong,
  kJsonUnsignedLongLong,
  kJsonReal,
  kJsonString,
  kJsonOpaque = 15,
};

constexpr int kDeepestJson = 110;  // The server allows 100.

// The shortest digits that keep the value, with an exponent only for very large and small ones.
void AppendJsonDouble(std::string& out, double number, JsonStyle style) {
  constexpr int kPlainDigits = 15;
  Require(std::isfinite(number), "JSON with a number that is not finite");
  std::array<char, 64> buffer{};
  const auto print = [&](std::chars_format format) {
    return std::string_view(buffer.data(),
                            std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  };
  const std::string_view scientific = print(std::chars_format::scientific);
  const std::string_view digits = scientific.substr(0, scientific.find('e'));
  const int exponent = ParseInteger<int>(scientific.substr(digits.size() + 2)).value() *
                       (scientific[digits.size() + 1] == '-' ? -1 : 1);
  const bool has_fraction = std::ranges::count_if(digits, IsDigit) > exponent + 1;
  if (exponent < -kPlainDigits || (exponent >= kPlainDigits && !has_fraction)) {
    AppendNumber(out.append(digits) += 'e', exponent);
  } else {
    out += print(std::chars_format::fixed);
    if (!has_fraction && style == JsonStyle::kUsual) out += ".0";
  }
}

std::string_view TakeWithLength(ByteReader& in) {
  std::uint64_t length = 0;
  for (unsigned shift = 0;; shift += 7) {
    const std::uint64_t byte = ReadLittle(in, 1);
    Require(shift < 35, "JSON with a bad length");
    length |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return in.Take(length);
  }
}

class JsonPrinter {
 public:
  JsonPrinter(std::string& out, std::size_t size, JsonStyle style)
      : out_(out), budget_(size), style_(style) {}

  // NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
  void Print(std::uint64_t type, std::string_view bytes, int depth) {
    ByteReader in(bytes, "a JSON value");
    if (type <= kJsonLargeArray) {
      PrintContainer(type, bytes, depth);
    } else if (type == kJsonLiteral) {
      const std::uint64_t literal = ReadLittle(in, 1);
      out_ += literal == 0 ? "null" : literal == 1 ? "true" : "false";
    } else if (type <= kJsonUnsignedLongLong) {
      const std::size_t size = 2U << (type - kJsonShort) / 2;
      (type - kJsonShort) % 2 == 0 ? AppendNumber(out_, ReadSigned(in, size))
                                   : AppendNumber(out_, ReadLittle(in, size));
    } else if (type == kJsonReal) {
      AppendJsonDouble(out_, std::bit_cast<double>(ReadLittle(in, 8)), style_);
    } else if (type == kJsonString) {
      AppendJsonString(out_, Spend(TakeWithLength(in)));
    } else {
      Require(type == kJsonOpaque, "JSON of an unknown type");
      const std::uint64_t column_type = ReadLittle(in, 1);
      PrintOpaque(column_type, Spend(TakeWithLength(in)));
    }
  }

 private:
  // Offsets could lead to the same bytes again and again, and a small value would print for ever.
  std::string_view Spend(std::string_view bytes) {
    Require(bytes.size() <= budget_, "JSON whose parts overlap");
    budget_ -= bytes.size();
    return bytes;
  }

  // NOLINTNEXTLINE(misc-no-recursion): as above.
  void PrintContainer(std::uint64_t type, std::string_view bytes, int depth) {
    Require(depth < kDeepestJson, "JSON that is nested too deeply");
    const bool is_object = type <= kJsonLargeObject;
    const std::size_t width = type % 2 == 0 ? 2 : 4;
    ByteReader in(bytes, "a JSON container");
    const std::uint64_t count = ReadLittle(in, width);
    bytes = ByteReader(bytes, "a JSON container").Take(ReadLittle(in, width));
    const auto from = [&](std::uint64_t offset) {
      Require(offset <= bytes.size(), "JSON with a bad offset");
      return bytes.substr(offset);
    };
    ByteReader keys(in.Take(is_object ? count * (width + 2) : 0), "JSON keys");
    ByteReader values(Spend(in.Take(count * (width + 1))), "JSON values");
    out_ += is_object ? '{' : '[';
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i > 0) out_ += ", ";
      if (is_object) {
        ByteReader key(from(ReadLittle(keys, width)), "a JSON key");
        AppendJsonString(out_, Spend(key.Take(ReadLittle(keys, 2))));
        out_ += ": ";
      }
      const std::uint64_t inner = ReadLittle(values, 1);
      const bool is_inline =
          inner >= kJsonLiteral && inner <= (width == 2 ? kJsonUnsignedShort : kJsonUnsignedLong);
      Print(inner, is_inline ? values.Take(width) : from(ReadLittle(values, width)), depth + 1);
    }
    out_ += is_object ? '}' : ']';
  }

  void PrintOpaque(std::uint64_t type, std::string_view bytes) {
    ByteReader in(bytes, "a JSON value of a column's type");
    if (type == code::kDecimal) {
      const unsigned precision = in.Read<std::uint8_t>();
      const unsigned scale = in.Read<std::uint8_t>();
      return AppendPackedDecimal(out_, in, precision, scale);
    }
    out_ += '"';
    if (type == code::kDate) {
      AppendPackedDate(out_, ReadSigned(in, 8));
    } else if (type == code::kOldTime) {
      AppendPackedTime(out_, ReadSigned(in, 8), 6);
    } else if (type == code::kOldDatetime || type == code::kOldTimestamp) {
      AppendPackedDatetime(out_, ReadSigned(in, 8), 6);
    } else {
      constexpr std::size_t kBytesPerLine = 57;
      out_ += fmt::format("base64:type{}:", type);
      for (std::size_t at = 0; at < bytes.size(); at += kBytesPerLine) {
        out_.append(at > 0 ? "\\n" : "").append(ToBase64(bytes.substr(at, kBytesPerLine)));
      }
    }
    out_ += '"';
  }

  std::string& out_;
  std::size_t budget_;
  const JsonStyle style_;
};

}  // namespace

void AppendBinaryJson(std::string& out, std::string_view bytes, JsonStyle style) {
  // What a column that is NOT NULL gets in place of a default.
  if (bytes.empty()) return void(out += "null");
  JsonPrinter(out, bytes.size(), style)
      .Print(static_cast<std::uint8_t>(bytes[0]), bytes.substr(1), 0);
}

}  // namespace vastcdc::mysql
