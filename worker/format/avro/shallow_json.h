#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace vastcdc::avro {

// For what a registry sends. The result is discarded if the text is no JSON, or so deep that
// copying or comparing it could overflow the stack.
[[nodiscard]] inline nlohmann::json ParseShallowJson(std::string_view text) {
  constexpr int kDeepest = 64;
  int depth = 0;
  bool in_string = false;
  bool escaped = false;
  for (const char c : text) {
    if (!in_string && (c == '[' || c == '{') && ++depth > kDeepest) {
      return nlohmann::json::value_t::discarded;
    }
    if (!in_string && (c == ']' || c == '}') && depth > 0) --depth;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
}

}  // namespace vastcdc::avro
