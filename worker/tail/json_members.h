#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vastcdc::tail {

// A value keeps its JSON text, since a parsed number could lose digits.
struct JsonMember {
  std::string name;
  std::string json;

  friend bool operator==(const JsonMember&, const JsonMember&) = default;
};
using JsonMembers = std::vector<JsonMember>;

// None if the text is no JSON object.
[[nodiscard]] JsonMembers ParseMembers(std::string_view json);
// Null if there is none of that name.
[[nodiscard]] const JsonMember* FindMember(const JsonMembers& members, std::string_view name);
// Empty if there is none.
[[nodiscard]] std::string_view JsonAt(const JsonMembers& members, std::string_view name);
// A string's content, or any other value's own text.
[[nodiscard]] std::string PlainTextOf(std::string_view json);

}  // namespace vastcdc::tail
