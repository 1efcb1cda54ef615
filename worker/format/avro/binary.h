#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Avro's binary encoding of single values, and Confluent's frame around a record.
namespace vastcdc::avro {

static_assert(std::endian::native == std::endian::little, "floats are copied as they are");

using SchemaId = std::uint32_t;

inline constexpr std::size_t kLongestLong = 10;
inline constexpr std::size_t kFrameBytes = 5;

// Also for an int, a length and the number of a union's branch.
inline void AppendLong(std::string& out, std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  std::uint64_t rest = number < 0 ? ~(bits << 1U) : bits << 1U;
  if (rest < 0x80) return out.push_back(static_cast<char>(rest));
  std::array<char, kLongestLong> bytes;
  std::size_t size = 0;
  for (; rest >= 0x80; rest >>= 7U) bytes[size++] = static_cast<char>(rest | 0x80U);
  bytes[size++] = static_cast<char>(rest);
  out.append(bytes.data(), size);
}

// Also for a string.
inline void AppendBytes(std::string& out, std::string_view bytes) {
  AppendLong(out, static_cast<std::int64_t>(bytes.size()));
  out.append(bytes);
}

void AppendFloat(std::string& out, std::floating_point auto number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  out.append(bytes.data(), bytes.size());
}

// A length or a count is known only after what it counts. This leaves a byte for it.
[[nodiscard]] inline std::size_t ReserveCount(std::string& out) {
  out.push_back('\0');
  return out.size() - 1;
}

inline void FillCount(std::string& out, std::size_t reserved, std::size_t count) {
  if (count < 0x40) return void(out[reserved] = static_cast<char>(count << 1U));
  std::string bytes;  // Too short to need an allocation.
  AppendLong(bytes, static_cast<std::int64_t>(count));
  out.replace(reserved, 1, bytes);
}

inline void FillLength(std::string& out, std::size_t reserved) {
  FillCount(out, reserved, out.size() - reserved - 1);
}

// What precedes a key or a value.
[[nodiscard]] inline std::string FrameOf(SchemaId id) {
  return {'\0', static_cast<char>(id >> 24U), static_cast<char>(id >> 16U),
          static_cast<char>(id >> 8U), static_cast<char>(id)};
}

[[nodiscard]] inline std::optional<SchemaId> IdInFrame(std::string_view record) {
  if (record.size() < kFrameBytes || record.front() != '\0') return std::nullopt;
  SchemaId id = 0;
  for (const char byte : record.substr(1, sizeof id))
    id = id << 8U | static_cast<std::uint8_t>(byte);
  return id;
}

// These take a value off the front of `rest`, and return nothing if it is cut short or damaged.
[[nodiscard]] inline std::optional<std::int64_t> TakeLong(std::string_view& rest) {
  std::uint64_t bits = 0;
  for (unsigned shift = 0; !rest.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    if (shift == 63 && byte > 1) break;
    bits |= (byte & 0x7FU) << shift;
    if (byte < 0x80)
      return static_cast<std::int64_t>((bits & 1U) != 0 ? ~(bits >> 1U) : bits >> 1U);
  }
  return std::nullopt;
}

[[nodiscard]] inline std::optional<std::string_view> TakeBytes(std::string_view& rest) {
  const std::optional<std::int64_t> size = TakeLong(rest);
  if (!size || static_cast<std::uint64_t>(*size) > rest.size()) return std::nullopt;
  const std::string_view bytes = rest.substr(0, *size);
  rest.remove_prefix(bytes.size());
  return bytes;
}

template <std::floating_point T>
[[nodiscard]] std::optional<T> TakeFloat(std::string_view& rest) {
  if (rest.size() < sizeof(T)) return std::nullopt;
  std::array<char, sizeof(T)> bytes;
  rest.remove_prefix(rest.copy(bytes.data(), bytes.size()));
  return std::bit_cast<T>(bytes);
}

}  // namespace vastcdc::avro
