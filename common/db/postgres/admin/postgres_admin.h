#pragma once

#include <memory>

#include "common/db/postgres/client/database.h"
#include "common/db/source_admin.h"

namespace vastcdc::db {

// PostgreSQL, openGauss or VastBase. The pipeline must outlive it.
[[nodiscard]] std::unique_ptr<SourceAdmin> OpenPostgresAdmin(const Pipeline& pipeline,
                                                             Database database);

}  // namespace vastcdc::db
