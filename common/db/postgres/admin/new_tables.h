#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "common/base/clock.h"
#include "common/db/postgres/admin/catalog.h"

namespace vastcdc::db {

inline constexpr Duration kNewTableDelay = 1500ms;

// DROP TABLE waits for the lock of a table's copy, and a job that makes, fills and drops tables
// would wait each time. So a new table is left alone for kNewTableDelay, and while such a job runs,
// until it has outlived the job's. Its copy then brings the rows that it has.
class NewTables {
 public:
  // Those that are still to be left alone. The catalog does not say how old a table is, so those of
  // the first poll count as old.
  std::set<Oid> Poll(const std::vector<TableFacts>& tables, Instant now);

 private:
  struct Drop {
    Instant noticed;
    Instant::duration age;
  };

  [[nodiscard]] Instant::duration Delay() const;

  std::map<Oid, std::optional<Instant>> first_seen_;  // No time for an old table.
  std::optional<Instant> last_poll_;
  std::deque<Drop> recent_drops_;
};

}  // namespace vastcdc::db
