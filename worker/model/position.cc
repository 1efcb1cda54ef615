#include "worker/model/position.h"

#include <fmt/core.h>

#include <span>
#include <string_view>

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
  FillHex(all.subspan(8, 16), commit_end.offset());
  FillHex(all.last(16), ordinal);
  return text;
}

std::string Position::Describe() const {
  return fmt::format("change {} of the transaction that committed at {}", ordinal + 1,
                     commit_end.ToString());
}

}  // namespace vastcdc
