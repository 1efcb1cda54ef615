#pragma once

#include <string>

#include "worker/verify/verify.h"

namespace vastcdc::cli {

[[nodiscard]] std::string VerdictAsText(const Verdict& verdict);
[[nodiscard]] std::string VerdictAsJson(const Verdict& verdict);

}  // namespace vastcdc::cli
