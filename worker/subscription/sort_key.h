#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/state/schema.h"

// Values as bytes that are equal if the values are, and that sort as the values do.
namespace vastcdc {

enum class Comparability { kNone, kEquality, kOrder };

[[nodiscard]] Comparability ComparabilityOf(const ColumnType& type);
// For a value as the source prints it. The result borrows from `text` or from `buffer`. Nothing if
// the text is no value of the type.
[[nodiscard]] std::optional<std::string_view> SortKey(const ColumnType& type, std::string_view text,
                                                      std::string& buffer);
// The same for a value as a manifest has it.
[[nodiscard]] std::optional<std::string> SortKeyOfLiteral(const ColumnType& type,
                                                          std::string literal);
// How a manifest writes a value of the type, as in "a number, such as 12.5".
[[nodiscard]] std::string_view LiteralFormOf(const ColumnType& type);

}  // namespace vastcdc
