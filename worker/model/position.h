#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vastcdc {

// Where a change stands in its stream. It is the same each time that the change is sent, but
// for the changes that follow a key change in a table that is being copied.
struct Position {
  std::uint32_t generation = 0;
  std::uint64_t sequence = 0;  // Of the Offset at which its batch ends.
  std::uint64_t ordinal = 0;   // Within the transaction, from 0.

  // The three fields as 8, 16 and 16 hex digits, so that text order is stream order.
  using Text = std::array<char, 40>;
  [[nodiscard]] Text ToText() const;
  [[nodiscard]] static std::optional<Position> Parse(std::string_view text);
  // For errors, such as "change 3 of the transaction that committed at 0/16B3748".
  // `commit` is the token of that Offset.
  [[nodiscard]] std::string Describe(std::string_view commit) const;

  friend auto operator<=>(const Position&, const Position&) = default;
};

inline constexpr std::string_view kPositionHeader = "vastcdc-position";

}  // namespace vastcdc
