#pragma once

#include <memory>

#include "tests/unit/simulation/memory_database.h"
#include "worker/source/source.h"

namespace vastcdc::simulation {

// The arguments must outlive it.
[[nodiscard]] std::unique_ptr<Source> OpenMemorySource(MemoryDatabase& database, Faults& faults);

}  // namespace vastcdc::simulation
