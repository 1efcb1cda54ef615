#pragma once

#include <optional>
#include <string>
#include <string_view>

// Text from a web page, a word processor or a Chinese input method has spaces and punctuation that
// look like ASCII and are not. A refusal names the first such code point.
namespace vastcdc {

// "holds the unexpected character U+FF0C ...", of the first one beyond ASCII that is no letter,
// digit or bracket.
[[nodiscard]] std::optional<std::string> UnexpectedIn(std::string_view text);

// The same for a value. Names may hold anything, so only a space or a quote at an end counts.
[[nodiscard]] std::optional<std::string> UnexpectedAtEnds(std::string_view value);

// The same for a file, as "FILE:LINE: this line holds ...". Values may be secrets, and are passed
// over. The character may be harmless, so this can explain a refusal but never cause one.
[[nodiscard]] std::optional<std::string> UnexpectedInYaml(std::string_view yaml,
                                                          const std::string& file);

// Windows editors put one at the start of a UTF-8 file.
[[nodiscard]] std::string_view WithoutByteOrderMark(std::string_view text);

}  // namespace vastcdc
