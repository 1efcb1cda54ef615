#pragma once

#include <nlohmann/json.hpp>

#include "common/state/tracked_tables.h"

namespace vastcdc::state {

[[nodiscard]] nlohmann::json ToJson(const TrackedTables& tables);
[[nodiscard]] TrackedTables ReadTrackedTables(const nlohmann::json& object,
                                              Shared<TableDefinitions> definitions);

[[nodiscard]] nlohmann::json ToJson(const TableSelection& selection);
[[nodiscard]] TableSelection ReadSelection(const nlohmann::json& object);

}  // namespace vastcdc::state
