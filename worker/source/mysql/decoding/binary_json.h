#pragma once

#include <string>
#include <string_view>

namespace vastcdc::mysql {

// The text that MySQL prints for a stored JSON value. Throws BadMessage.
void AppendBinaryJson(std::string& out, std::string_view bytes);

}  // namespace vastcdc::mysql
