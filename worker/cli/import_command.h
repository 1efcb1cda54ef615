#pragma once

#include <string>
#include <vector>

namespace vastcdc::cli {

struct ImportArguments {
  std::vector<std::string> files;
  std::string time_zone;
  std::string engine;
};

// Returns the exit status.
[[nodiscard]] int ImportCanal(const ImportArguments& arguments);

}  // namespace vastcdc::cli
