#include "worker/snapshot/repair_pacer.h"

namespace vastcdc::snapshot {
namespace {

constexpr int kPauseToResync = 9;  // So a table is being read a tenth of the time at most.

}  // namespace

std::set<TableId> RepairPacer::TakeDue(const SubscriptionState& state, Instant now) {
  std::erase_if(began_at_, [&](const auto& entry) {
    if (state.snapshots.contains(entry.first)) return false;
    not_before_[entry.first] = now + kPauseToResync * (now - entry.second);
    return true;
  });
  std::erase_if(not_before_, [&](const auto& entry) { return entry.second <= now; });
  std::set<TableId> due;
  for (const auto& [id, repair] : state.deferred) {
    if (state.snapshots.contains(id) || not_before_.contains(id)) continue;
    due.insert(id);
    began_at_[id] = now;
  }
  return due;
}

}  // namespace vastcdc::snapshot
