#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace vastcdc {

inline constexpr std::size_t kMaxYamlBytes = 1 << 20;

// NOLINTNEXTLINE(bugprone-exception-escape): json's noexcept members only appear to throw.
struct YamlDocument {
  nlohmann::json value;
  std::map<std::string, int> lines;  // By path, such as "spec.tables.include[0]".

  // The line of `path`, or of its nearest ancestor that was written.
  [[nodiscard]] int LineOf(std::string path) const;
};

// Types plain scalars as kubectl does. Throws InvalidManifest, with `file` and the line.
[[nodiscard]] std::vector<YamlDocument> ParseYaml(const std::string& text, const std::string& file);

}  // namespace vastcdc
