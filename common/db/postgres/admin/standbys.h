#pragma once

// The standbys that PostgreSQL 17 and later wait for before they send a failover slot's changes.

#include <optional>

#include "common/db/postgres/admin/slot.h"

namespace vastcdc::db {

// Names the slots in synchronized_standby_slots that no standby reads, if they hold up the stream.
[[nodiscard]] std::optional<Problem> FindAwaitedStandbys(Database& database,
                                                         const SourceSpec& source);

// For a failover slot that may be sent what no standby has.
[[nodiscard]] std::optional<Problem> FindUnawaitedStandbys(Database& database,
                                                           const SourceSpec& source);

}  // namespace vastcdc::db
