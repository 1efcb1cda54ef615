#pragma once

#include <map>

#include "common/db/mysql/client/server.h"
#include "worker/source/inspected_table.h"

namespace vastcdc::mysql {

[[nodiscard]] InspectedTables InspectTables(const Database& database,
                                            const std::map<TableId, TableName>& tables);

}  // namespace vastcdc::mysql
