#include "worker/snapshot/plan.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/snapshot/causes.h"

namespace vastcdc::snapshot {
namespace {

std::set<TableId> TablesOfRequest(const RequestSpec& request, const CapturedTables& captured) {
  std::set<TableId> ids;
  if (request.tables.empty()) {
    for (const auto& [id, table] : captured.tables) ids.insert(id);
  }
  for (const TablePattern& pattern : request.tables) {
    bool matched = false;
    for (const auto& [id, table] : captured.tables) {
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

void NoteSigns(CopyPlan& plan, TableId id, const CapturedTable& table) {
  plan.memberships[id] = table.membership;
  if (table.fingerprint) plan.fingerprints[id] = *table.fingerprint;
}

bool HasGap(const CopyPlan& plan, TableId id, const CapturedTable& table) {
  const auto membership = plan.memberships.find(id);
  if (membership == plan.memberships.end()) return false;
  const auto fingerprint = plan.fingerprints.find(id);
  return membership->second != table.membership ||
         (fingerprint != plan.fingerprints.end() && table.fingerprint &&
          table.fingerprint->ChangedFrom(fingerprint->second));
}

bool AwaitsWholeCopy(const CopyPlan& plan, TableId id) {
  const auto owed = plan.owed.find(id);
  return owed != plan.owed.end() && owed->second.bookmark.empty();
}

bool IsLeftOut(const CopyPlan& plan, TableId id) {
  const auto history = plan.names.find(id);
  return history != plan.names.end() && !history->second.admitted();
}

void OweCopy(CopyPlan& plan, TableId id) {
  // A copy that has not begun will bring every row.
  const auto owed = plan.owed.find(id);
  plan.owed[id] = {.begun = owed == plan.owed.end() || owed->second.begun};
  plan.known[id] = true;
}

void OweResync(CopyPlan& plan, TableId id) {
  const auto owed = plan.owed.find(id);
  const bool was_copy = owed != plan.owed.end() && (!owed->second.resync || owed->second.was_copy);
  plan.owed[id] = {.begun = true, .resync = true, .was_copy = was_copy};
}

}  // namespace

CopyPlan FirstPlan(const SnapshotSpec& spec, const CapturedTables& captured, const InUse& in_use) {
  CopyPlan plan;
  for (const auto& [id, table] : captured.tables) {
    plan.known[id] = spec.initial;
    NoteSigns(plan, id, table);
    if (!spec.initial) continue;
    // The records may be ours, from before a checkpoint was deleted. Then a dropped delete would
    // leave its row behind for good.
    const auto key = captured.keys.find(id);
    const bool keyed = key != captured.keys.end() && !key->second.empty();
    plan.owed[id] = {.begun = keyed && in_use(table.name)};
  }
  return plan;
}

CopyPlan AdoptTables(const SnapshotSpec& spec, const CapturedTables& captured,
                     const InUse& in_use) {
  CopyPlan plan = FirstPlan(spec, captured, [](const TableName&) { return false; });
  std::erase_if(plan.owed,
                [&](const auto& owed) { return in_use(captured.tables.at(owed.first).name); });
  return plan;
}

std::optional<Error> FollowTables(CopyPlan& plan, const SnapshotSpec& spec,
                                  const CapturedTables& captured, bool judged) {
  const auto is_gone = [&](const auto& entry) { return !captured.tables.contains(entry.first); };
  std::erase_if(plan.known, is_gone);
  std::erase_if(plan.owed, is_gone);
  std::erase_if(plan.memberships, is_gone);
  std::erase_if(plan.fingerprints, is_gone);
  std::vector<std::string> republished;
  for (const auto& [id, table] : captured.tables) {
    // Under rules that hide columns, a table that nobody asked for waits to be judged.
    if (!plan.known.contains(id) && !table.asked_for && captured.names.contains(id) && !judged) {
      plan.names.try_emplace(id);
    }
    if (IsLeftOut(plan, id)) continue;
    if (HasGap(plan, id, table) || (table.misses_changes && !AwaitsWholeCopy(plan, id))) {
      republished.push_back(table.name.ToString());
      OweCopy(plan, id);
    }
    NoteSigns(plan, id, table);
    if (plan.known.contains(id)) continue;
    // A table that was created later had rows before it was published, which only a copy has.
    const bool copied = plan.known[id] = spec.initial || !table.asked_for;
    if (copied) plan.owed[id] = {.optional = !table.asked_for};
  }
  if (republished.empty()) return std::nullopt;
  return Error(kTableRepublished,
               "{} has been renamed, was or may have been out of the stream for a while, or has "
               "changed in a way that the plugin does not send",
               Join(republished, ", "));
}

void ApplyRequest(CopyPlan& plan, const RequestSpec& request, const CapturedTables& captured,
                  const InUse& in_use) {
  if (request.action == RequestSpec::Action::kReset) {
    for (auto& [id, copy] : plan.owed) {
      if (copy.was_copy) copy = {.begun = true};
    }
    std::erase_if(plan.owed, [](const auto& entry) { return entry.second.resync; });
    return;
  }
  for (const TableId id : TablesOfRequest(request, captured)) {
    if (IsLeftOut(plan, id)) continue;
    const auto owed = plan.owed.find(id);
    const bool waiting = owed != plan.owed.end() && !owed->second.begun;
    if (request.action == RequestSpec::Action::kSnapshot) {
      OweCopy(plan, id);
    } else if (!waiting || in_use(captured.tables.at(id).name)) {
      // Only in an empty topic does a copy leave nothing to delete.
      OweResync(plan, id);
    }
  }
}

}  // namespace vastcdc::snapshot
