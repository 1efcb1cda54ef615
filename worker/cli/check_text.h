#pragma once

#include <span>
#include <string>

#include "common/base/checklist.h"
#include "common/base/setup_script.h"

// What `check` prints.
namespace vastcdc::cli {

[[nodiscard]] std::string ChecklistAsText(const Checklist& list);
[[nodiscard]] std::string ChecklistAsJson(const Checklist& list);

[[nodiscard]] std::string SetupScriptsAsText(std::span<const SetupScript> scripts);
[[nodiscard]] std::string SetupScriptsAsJson(std::span<const SetupScript> scripts);

}  // namespace vastcdc::cli
