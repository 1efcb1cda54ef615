#pragma once

#include <string>
#include <string_view>

namespace vastcdc::mysql {

// MySQL 5.7 prints the double 2.0 as 2, and a query cannot get more of it than that text.
enum class JsonStyle { kUsual, kBareWholeDoubles };

// The text that MySQL prints for a stored JSON value. Throws BadMessage.
void AppendBinaryJson(std::string& out, std::string_view bytes,
                      JsonStyle style = JsonStyle::kUsual);

}  // namespace vastcdc::mysql
