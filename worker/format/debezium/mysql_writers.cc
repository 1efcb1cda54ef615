#include <bit>
#include <cmath>

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/format/debezium/writers.h"
#include "worker/format/number_text.h"
#include "worker/model/json_text.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

// A geometry is its SRID and then well-known binary, which the server keeps little-endian.
constexpr std::size_t kSridBytes = 4;
constexpr std::size_t kWkbHeadBytes = 5;

template <std::unsigned_integral T>
T LittleEndianAt(std::string_view bytes, std::size_t start) {
  T number = 0;
  for (std::size_t i = sizeof(T); i-- > 0;) {
    number = number << 8U | static_cast<std::uint8_t>(bytes[start + i]);
  }
  return number;
}

void AppendAnyFloat(std::string& out, std::floating_point auto number) {
  if (std::isfinite(number)) return AppendJavaFloat(out, number);
  out += std::isnan(number) ? R"("NaN")" : number < 0 ? R"("-Infinity")" : R"("Infinity")";
}

void AppendShapeMembers(std::string& out, std::string_view geometry) {
  AppendBase64String(out += R"("wkb":)", geometry.substr(kSridBytes));
  const auto srid = std::bit_cast<std::int32_t>(LittleEndianAt<std::uint32_t>(geometry, 0));
  out += R"(,"srid":)";
  srid == 0 ? void(out += "null") : AppendNumber(out, srid);
}

bool AppendStandIn(std::string& out, const Form& form) {
  out += form.stand_in;
  return true;
}

bool IsOnCalendar(TypeKind kind, std::string_view text) {
  if (text.starts_with("0000")) return false;
  if (kind == TypeKind::kDate) return ParseDate(text).has_value();
  return ParseTimestamp(text, Zoned{kind == TypeKind::kTimestampWithZone}).has_value();
}

}  // namespace

bool WriteIfOnCalendar(std::string& out, const Form& form, std::string_view text) {
  if (!IsOnCalendar(form.type.kind, text)) return AppendStandIn(out, form);
  return form.write_day(out, form, text);
}

bool WriteLong(std::string& out, const Form& form, std::string_view text) {
  return ParseInteger<std::int64_t>(text) && WriteInteger(out, form, text);
}

bool WriteYear(std::string& out, const Form& form, std::string_view text) {
  // The binlog counts from 1900, which is itself no value of the type.
  return WriteInteger(out, form, text.find_first_not_of('0') == text.npos ? "1900" : text);
}

bool WriteWidenedFloat(std::string& out, const Form& form, std::string_view text) {
  const std::optional<float> number = ParseFloat<float>(text);
  if (!number) return WriteFloat(out, form, text);
  AppendJavaFloat(out, static_cast<double>(*number));
  return true;
}

bool WriteCompactJson(std::string& out, const Form& /*form*/, std::string_view text) {
  std::string& compact = ValueScratch().assign(text);
  std::size_t size = 0;
  bool in_string = false;
  bool escaped = false;
  for (const char c : text) {
    if (in_string || c != ' ') compact[size++] = c;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
  AppendJsonString(out, {compact.data(), size});
  Recycle(compact);
  return true;
}

bool WriteGeometry(std::string& out, const Form& form, std::string_view text) {
  // A NOT NULL column that was added to existing rows has no bytes in them.
  if (text.size() < kSridBytes + kWkbHeadBytes) return AppendStandIn(out, form);
  AppendShapeMembers(out += '{', text);
  out += '}';
  return true;
}

bool WriteGeometryPoint(std::string& out, const Form& form, std::string_view text) {
  constexpr std::size_t kX = kSridBytes + kWkbHeadBytes;
  constexpr std::size_t kY = kX + sizeof(double);
  if (text.size() != kY + sizeof(double)) return AppendStandIn(out, form);
  AppendAnyFloat(out += R"({"x":)", std::bit_cast<double>(LittleEndianAt<std::uint64_t>(text, kX)));
  AppendAnyFloat(out += R"(,"y":)", std::bit_cast<double>(LittleEndianAt<std::uint64_t>(text, kY)));
  AppendShapeMembers(out += ',', text);
  out += '}';
  return true;
}

bool WriteVector(std::string& out, const Form& /*form*/, std::string_view text) {
  out += '[';
  for (std::size_t at = 0; at + sizeof(float) <= text.size(); at += sizeof(float)) {
    if (at > 0) out += ',';
    AppendAnyFloat(out, std::bit_cast<float>(LittleEndianAt<std::uint32_t>(text, at)));
  }
  out += ']';
  return true;
}

}  // namespace vastcdc::debezium
