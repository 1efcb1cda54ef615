#include "worker/snapshot/plan.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/snapshot/causes.h"
#include "worker/subscription/hiding.h"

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

bool IsLeftOut(const TrackedTables& tracked, TableId id) {
  const auto history = tracked.names.find(id);
  return history != tracked.names.end() && !history->second.admitted();
}

const TableSnapshot* FindSnapshot(const TrackedTables& tracked, TableId id) {
  const auto& snapshots = tracked.subscription().snapshots;
  const auto snapshot = snapshots.find(id);
  return snapshot == snapshots.end() ? nullptr : &snapshot->second;
}

void ScheduleCopy(TrackedTables& tracked, TableId id) {
  // A copy that is still pending will bring every row.
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  const auto phase = earlier != nullptr ? earlier->phase : TableSnapshot::Phase::kRunning;
  tracked.subscription().snapshots[id] = {phase};
  tracked.subscription().changes_only.erase(id);
}

void ScheduleResync(TrackedTables& tracked, TableId id) {
  using enum TableSnapshot::Kind;
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  const auto kind = earlier != nullptr && earlier->kind != kResync ? kResyncForCopy : kResync;
  tracked.subscription().snapshots[id] = {TableSnapshot::Phase::kRunning, kind};
}

void ForgetTables(TrackedTables& tracked, const std::predicate<TableId> auto& is_gone) {
  const auto by_key = [&](const auto& entry) { return is_gone(entry.first); };
  std::erase_if(tracked.fingerprints, by_key);
  std::erase_if(tracked.subscription().snapshots, by_key);
  std::erase_if(tracked.subscription().changes_only, is_gone);
}

}  // namespace

TrackedTables FirstTables(const SnapshotSpec& spec, const CapturedTables& captured,
                          const InUse& in_use) {
  using enum TableSnapshot::Phase;
  TrackedTables tracked;
  for (const auto& [id, table] : captured.tables) {
    tracked.fingerprints[id] = table.fingerprint;
    if (!spec.initial) {
      tracked.subscription().changes_only.insert(id);
      continue;
    }
    // The records may be ours, from before a checkpoint was deleted. Then a dropped delete would
    // leave its row behind for good.
    tracked.subscription().snapshots[id] = {table.has_key && in_use(table.name) ? kRunning
                                                                                : kPending};
  }
  return tracked;
}

TrackedTables AdoptTables(const SnapshotSpec& spec, const CapturedTables& captured,
                          const InUse& in_use, const std::map<TableId, NameHistory>* names) {
  TrackedTables tracked = FirstTables(spec, captured, [](const TableName&) { return false; });
  std::erase_if(tracked.subscription().snapshots,
                [&](const auto& entry) { return in_use(captured.tables.at(entry.first).name); });
  if (names != nullptr) tracked.names = CarryNames(*names, captured);
  ForgetTables(tracked, [&](TableId id) { return IsLeftOut(tracked, id); });
  return tracked;
}

std::optional<Error> FollowTables(TrackedTables& tracked, const Pipeline& pipeline,
                                  const CapturedTables& captured, const Offset& delivered) {
  ForgetTables(tracked, [&](TableId id) { return !captured.tables.contains(id); });
  for (const auto& [id, table] : captured.tables) {
    // Under rules that hide columns, a table that nobody asked for must be admitted first.
    if (!tracked.knows(id) && !table.asked_for && captured.names.contains(id)) {
      tracked.names.try_emplace(id);
    }
  }
  FollowNames(tracked.names, pipeline.tables.rules, captured, delivered);

  std::vector<std::string> republished;
  for (const auto& [id, table] : captured.tables) {
    if (IsLeftOut(tracked, id)) continue;
    const bool is_new = !tracked.knows(id);
    const Fingerprint before = std::exchange(tracked.fingerprints[id], table.fingerprint);
    const TableSnapshot* snapshot = FindSnapshot(tracked, id);
    const bool awaits_all_rows = snapshot != nullptr && snapshot->ranges.empty();
    if (HasChanged(before, table.fingerprint) || (table.misses_changes && !awaits_all_rows)) {
      republished.push_back(table.name.ToString());
      ScheduleCopy(tracked, id);
    } else if (is_new && (pipeline.snapshot.initial || !table.asked_for)) {
      // A table that was created later had rows before it was published, which only a copy has.
      tracked.subscription().snapshots[id] = {.optional = !table.asked_for};
    } else if (is_new) {
      tracked.subscription().changes_only.insert(id);
    }
  }
  if (republished.empty()) return std::nullopt;
  return Error(kTableRepublished,
               "{} has been renamed, was or may have been out of the stream for a while, or has "
               "changed in a way that the plugin does not send",
               Join(republished, ", "));
}

void ApplyRequest(TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured, const InUse& in_use) {
  if (request.action == RequestSpec::Action::kReset) {
    auto& snapshots = tracked.subscription().snapshots;
    for (auto& [id, snapshot] : snapshots) {
      if (snapshot.kind == TableSnapshot::Kind::kResyncForCopy) snapshot = {snapshot.phase};
    }
    std::erase_if(snapshots, [](const auto& entry) { return entry.second.is_resync(); });
    return;
  }
  for (const TableId id : TablesOfRequest(request, captured)) {
    if (IsLeftOut(tracked, id)) continue;
    const TableSnapshot* snapshot = FindSnapshot(tracked, id);
    if (request.action == RequestSpec::Action::kSnapshot) {
      ScheduleCopy(tracked, id);
    } else if (snapshot == nullptr || !snapshot->pending() || in_use(captured.tables.at(id).name)) {
      // Only in an empty topic does a copy leave nothing to delete.
      ScheduleResync(tracked, id);
    }
  }
}

TableSnapshot StartedOver(const TableSnapshot& snapshot) {
  return {snapshot.phase, snapshot.kind, snapshot.optional};
}

}  // namespace vastcdc::snapshot
