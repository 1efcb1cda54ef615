#pragma once

#include <string>

#include "common/kube/object.h"

namespace vastcdc::cli {

// For people, from what overview::Summarize returns.
[[nodiscard]] std::string OverviewAsText(const kube::Json& summary);

}  // namespace vastcdc::cli
