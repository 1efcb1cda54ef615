#pragma once

#include "common/db/activity.h"
#include "common/db/postgres/client/database.h"

namespace vastcdc::db {

// Of all databases, since a transaction in any of them keeps the slot from freeing WAL.
[[nodiscard]] Activity ReadActivity(Database& database, const SourceSpec& source);

}  // namespace vastcdc::db
