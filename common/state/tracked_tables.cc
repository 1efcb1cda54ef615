#include "common/state/tracked_tables.h"

#include "common/state/json_fields.h"
#include "common/state/tracked_tables_json.h"

namespace vastcdc {

bool HasChanged(const Fingerprint& before, const Fingerprint& now) {
  for (std::size_t i = 0; i < before.size() && i < now.size(); ++i) {
    if (now[i] != 0 && now[i] != before[i]) return true;
  }
  return false;
}

const Repair* SubscriptionState::FindRepair(TableId table) const {
  if (const auto found = snapshots.find(table); found != snapshots.end() && found->second.repair) {
    return &*found->second.repair;
  }
  const auto found = unrepaired.find(table);
  return found == unrepaired.end() ? nullptr : &found->second.repair;
}

std::string Serialize(const TrackedTables& tables) { return state::Dump(state::ToJson(tables)); }

}  // namespace vastcdc
