#pragma once

#include <memory>
#include <string>

#include "common/db/database.h"
#include "worker/source/table_reader.h"

namespace vastcdc::postgres {

// It opens another session like `origin`, which must outlive it.
[[nodiscard]] std::unique_ptr<TableReader> MakeTableReader(const db::Database& origin,
                                                           std::string publication);

}  // namespace vastcdc::postgres
