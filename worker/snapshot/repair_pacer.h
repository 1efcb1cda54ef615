#pragma once

#include <map>
#include <set>

#include "common/base/clock.h"
#include "common/state/tracked_tables.h"

namespace vastcdc::snapshot {

// Says when a deferred repair has its turn. Its cause can recur with every transaction, so a resync
// that started over each time would never end, and one after another would keep the server busy.
class RepairPacer {
 public:
  // Tables that have no unfinished snapshot, and whose last such resync is long enough ago.
  [[nodiscard]] std::set<TableId> TakeDue(const SubscriptionState& state, Instant now);

 private:
  std::map<TableId, Instant> began_at_;
  std::map<TableId, Instant> not_before_;
};

}  // namespace vastcdc::snapshot
