#pragma once

#include "common/base/checklist.h"
#include "common/db/postgres/client/database.h"

namespace vastcdc::db {

// The plugin, wal_level, synchronous standbys, and whether slots survive a failover or a pause.
void CheckSettings(Checklist& list, Database& database, const SourceSpec& source);

}  // namespace vastcdc::db
