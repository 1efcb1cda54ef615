#pragma once

#include <cstdint>
#include <vector>

#include "common/base/clock.h"
#include "common/base/postgres/lsn.h"

namespace vastcdc::postgres {

// Where in the WAL openGauss can start to decode without overlooking DDL.
// restart_guard.h gives the reasons.
struct SafeRestarts {
  struct Range {
    Lsn from;   // The transactions below `xid` had ended by here.
    Lsn until;  // No later one had changed the catalog by here. Zero if not yet known.
    std::uint64_t xid = 0;

    friend bool operator==(const Range&, const Range&) = default;
  };

  std::vector<Range> ranges;  // In order. The first holds or precedes the slot's restart_lsn.
  Lsn limit;                  // The slot is told no later position.
  // The waits that remain before the limit may enter the last range, and the end of the present
  // one.
  std::uint32_t waits = 0;
  WallTime wait_ends;

  friend bool operator==(const SafeRestarts&, const SafeRestarts&) = default;
};

}  // namespace vastcdc::postgres
