#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/postgres/lsn.h"

namespace vastcdc::postgres {

// Where the server left `timeline`, by the history file of its present one. Nothing if it was
// never on it.
[[nodiscard]] std::optional<Lsn> FindFork(std::string_view history, std::uint32_t timeline);

}  // namespace vastcdc::postgres
