#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

namespace vastcdc::import {

using Fields = nlohmann::ordered_json;
// By the JSON pointer of the value that each is about. That of the root opens the file.
using Comments = std::map<std::string, std::string>;

// All text must be UTF-8.
[[nodiscard]] std::string WriteYaml(const Fields& root, const Comments& comments);

}  // namespace vastcdc::import
