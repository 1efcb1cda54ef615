#include "worker/model/position.h"

#include <fmt/core.h>

#include <span>
#include <string_view>

#include "common/base/text.h"

namespace vastcdc {
namespace {

void FillHex(std::span<char> digits, std::uint64_t value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, value >>= 4U) {
    *digit = kDigits[value & 0xFU];
  }
}

}  // namespace

Position::Text Position::ToText() const {
  Text text;
  const std::span all(text);
  FillHex(all.first(8), generation);
  FillHex(all.subspan(8, 16), sequence);
  FillHex(all.last(16), ordinal);
  return text;
}

std::optional<Position> Position::Parse(std::string_view text) {
  if (text.size() != Text().size()) return std::nullopt;
  const auto generation = ParseInteger<std::uint32_t>(text.substr(0, 8), 16);
  const auto sequence = ParseInteger<std::uint64_t>(text.substr(8, 16), 16);
  const auto ordinal = ParseInteger<std::uint64_t>(text.substr(24), 16);
  if (!generation || !sequence || !ordinal) return std::nullopt;
  return Position{*generation, *sequence, *ordinal};
}

std::string Position::Describe(std::string_view commit) const {
  return fmt::format("change {} of the transaction that committed at {}", ordinal + 1, commit);
}

}  // namespace vastcdc
