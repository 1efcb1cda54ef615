#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace vastcdc {

// A date or a clock, as in 2024-03-01. The first number has at least `width` digits, and the others
// are below 100. One append is much faster than one for each part.
inline void AppendThreeFields(std::string& out, std::uint64_t first, int width, char separator,
                              std::uint64_t second, std::uint64_t third) {
  std::array<char, 32> text{};
  std::size_t at = text.size();
  const auto put_digit = [&](std::uint64_t number) {
    text[--at] = static_cast<char>('0' + number % 10);
  };
  for (const std::uint64_t number : {third, second}) {
    put_digit(number);
    put_digit(number / 10);
    text[--at] = separator;
  }
  for (; first > 0 || width > 0; first /= 10, --width) put_digit(first);
  out.append(&text[at], text.size() - at);
}

}  // namespace vastcdc
