#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace vastcdc {

// How many of a decimal's fraction digits Canal prints. MySQL stores them in groups of nine, and
// Canal leaves out a last, shorter group that is zero, but keeps one digit: 100.00 is 100.0.
[[nodiscard]] std::size_t PrintedFractionDigits(std::string_view fraction);

// The text of a JSON value with Canal's numbers and escapes. Nothing if it has them already.
[[nodiscard]] std::optional<std::string> ReprintJson(std::string_view json);

}  // namespace vastcdc
