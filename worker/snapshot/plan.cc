#include "worker/snapshot/plan.h"

#include <algorithm>

#include "worker/snapshot/causes.h"

namespace vastcdc::snapshot {
namespace {

std::set<TableId> TablesOfRequest(const RequestSpec& request, const ServedTables& served) {
  std::set<TableId> ids;
  if (request.tables.empty()) {
    for (const auto& [id, table] : served.tables) ids.insert(id);
  }
  for (const TablePattern& pattern : request.tables) {
    bool matched = false;
    for (const auto& [id, table] : served.tables) {
      if (!pattern.Matches(table.name)) continue;
      matched = true;
      ids.insert(id);
    }
    if (!matched) {
      throw Error(kRequestMatchesNothing, "no table of the pipeline matches {}", pattern.text());
    }
  }
  return ids;
}

}  // namespace

CopyPlan FirstPlan(const SnapshotSpec& spec, const ServedTables& served,
                   const std::function<bool(const TableName&)>& in_use) {
  CopyPlan plan = AdoptTables(spec, served);
  if (!spec.initial) return plan;
  for (const auto& [id, table] : served.tables) {
    // The records may be ours, from before a checkpoint was deleted. Then a dropped delete would
    // leave its row behind for good.
    const auto key = served.keys.find(id);
    const bool keyed = key != served.keys.end() && !key->second.empty();
    plan.owed[id] = {.begun = keyed && in_use(table.name)};
  }
  return plan;
}

CopyPlan AdoptTables(const SnapshotSpec& spec, const ServedTables& served) {
  CopyPlan plan;
  for (const auto& [id, table] : served.tables) plan.known[id] = spec.initial;
  return plan;
}

void FollowTables(CopyPlan& plan, const SnapshotSpec& spec, const ServedTables& served) {
  const auto is_gone = [&](const auto& entry) { return !served.tables.contains(entry.first); };
  std::erase_if(plan.known, is_gone);
  std::erase_if(plan.owed, is_gone);
  for (const auto& [id, table] : served.tables) {
    if (plan.known.contains(id)) continue;
    // A table that was created later had rows before it was published, which only a copy has.
    const bool copied = plan.known[id] = spec.initial || !table.asked_for;
    if (copied) plan.owed[id] = {.optional = !table.asked_for};
  }
}

void ApplyRequest(CopyPlan& plan, const RequestSpec& request, const ServedTables& served) {
  if (request.action == RequestSpec::Action::kReset) {
    std::erase_if(plan.owed, [](const auto& entry) { return entry.second.resync; });
    return;
  }
  const bool resync = request.action == RequestSpec::Action::kResync;
  for (const TableId id : TablesOfRequest(request, served)) {
    // A copy that has not begun will bring all that either asks for.
    if (const auto owed = plan.owed.find(id); owed != plan.owed.end() && !owed->second.begun) {
      continue;
    }
    plan.owed[id] = {.begun = true, .resync = resync};
    if (!resync) plan.known[id] = true;
  }
}

}  // namespace vastcdc::snapshot
