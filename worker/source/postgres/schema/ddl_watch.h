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

// A table that came and went between two polls shows only in the statistics, which sessions report
// late. The repair must still reach back to that transaction. No I/O.
class DelayedHorizon {
 public:
  // One that is at least a minute old, or else the first: `stored`, if there is one.
  [[nodiscard]] Horizon Next(Horizon today, Horizon stored, Instant now);

 private:
  std::optional<Horizon> delayed_;
  Horizon waiting_ = 0;
  Instant waiting_since_;
};

}  // namespace vastcdc::postgres
