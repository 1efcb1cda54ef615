#pragma once

#include <cstdint>
#include <optional>

#include "common/base/clock.h"
#include "common/db/postgres/client/database.h"
#include "common/state/repair.h"

// Before 6.0, openGauss decodes a transaction only up to its first change of the catalog. It leaves
// out the later rows, of any table, and tells only its own log. So any DDL may have cost rows.
namespace vastcdc::postgres {

// For TableStorage::database_version. Never zero.
[[nodiscard]] std::uint32_t ReadDatabaseVersion(db::Database& database);

// What came and went between two polls shows only in the statistics, which sessions report late.
// The repair must still reach back to that transaction.
struct DelayedHorizon {
  Horizon current = 0;  // At least a minute old, unless it is the first.
  Horizon next = 0;
  WallTime next_read_at;

  friend bool operator==(const DelayedHorizon&, const DelayedHorizon&) = default;
};

[[nodiscard]] DelayedHorizon Delay(const std::optional<DelayedHorizon>& stored, Horizon today,
                                   WallTime now);

}  // namespace vastcdc::postgres
