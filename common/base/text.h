#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vastcdc {

// The whole of `text` must be the number.
template <std::integral T>
[[nodiscard]] std::optional<T> ParseInteger(std::string_view text, int base = 10) {
  T value{};
  const char* begin = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value, base);
  if (error != std::errc() || end != begin + text.size()) return std::nullopt;
  return value;
}

// Zeros in front bring it to `width` digits, so only a number without a sign may have a width.
template <std::integral T>
void AppendNumber(std::string& out, T number, std::size_t width = 0) {
  std::array<char, 20> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  const auto size = static_cast<std::size_t>(end - digits.data());
  if (size < width) out.append(width - size, '0');
  out.append(digits.data(), size);
}

[[nodiscard]] constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr char LowerAscii(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
[[nodiscard]] constexpr bool IsAlphanumeric(char c) {
  return IsDigit(c) || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z');
}
[[nodiscard]] std::string LowerAscii(std::string_view text);
[[nodiscard]] inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
[[nodiscard]] std::string_view Trim(std::string_view text);
// The parts borrow from `text`.
[[nodiscard]] std::vector<std::string_view> Split(std::string_view text, char separator);
[[nodiscard]] std::string Join(std::span<const std::string> parts, std::string_view separator);
// Encloses `text` in `mark`, doubling the marks inside, as SQL does.
[[nodiscard]] std::string Quote(std::string_view text, char mark);

[[nodiscard]] bool IsUtf8(std::string_view text);

// Lower case.
void AppendHex(std::string& out, std::string_view bytes);
[[nodiscard]] std::string ToHex(std::string_view bytes);
[[nodiscard]] std::optional<std::string> FromHex(std::string_view hex);
[[nodiscard]] std::string Sha256Hex(std::string_view bytes);
// The first bits of that. Never zero.
[[nodiscard]] std::uint32_t ShortDigest(std::string_view bytes);

// The candidate that `name` most likely misspells, if any is close.
[[nodiscard]] std::optional<std::string> NearestName(std::string_view name,
                                                     std::span<const std::string> candidates);

}  // namespace vastcdc
