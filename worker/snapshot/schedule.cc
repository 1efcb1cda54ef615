#include "worker/snapshot/schedule.h"

#include "common/spec/names.h"

namespace vastcdc::snapshot {
namespace {

// With what an earlier resync of the table was for.
Repair Merged(TrackedTables& tracked, TableId id, const Repair& repair) {
  const Repair* earlier = tracked.state.FindRepair(id);
  Repair merged = earlier != nullptr ? *earlier : repair;
  merged.Merge(repair);
  tracked.state.unrepaired.erase(id);
  return merged;
}

// A former table's deletes can have hit rows of the table that has its name now.
std::set<TableId> ForgetFormerTables(TrackedTables& tracked, const Pipeline& pipeline,
                                     const std::map<TableId, Repair>& formers) {
  TableDefinitions definitions = *tracked.definitions;
  std::map<Destination, Repair> vacated;
  for (const auto& [id, repair] : formers) {
    vacated[DestinationOf(pipeline, definitions.tables.at(id).schema->name)].Merge(
        {.trigger = repair.trigger, .added = RowScope::All(), .cause = repair.cause});
    definitions.tables.erase(id);
    tracked.names.erase(id);
  }
  std::set<TableId> successors;
  for (const auto& [id, table] : definitions.tables) {
    if (!tracked.knows(id)) continue;
    const auto repair = vacated.find(DestinationOf(pipeline, table.schema->name));
    if (repair == vacated.end()) continue;
    ScheduleRepair(tracked, id, repair->second);
    successors.insert(id);
  }
  tracked.definitions = Shared(std::move(definitions));
  return successors;
}

}  // namespace

const TableSnapshot* FindSnapshot(const TrackedTables& tracked, TableId id) {
  const auto& snapshots = tracked.state.snapshots;
  const auto snapshot = snapshots.find(id);
  return snapshot == snapshots.end() ? nullptr : &snapshot->second;
}

bool IsPending(const TrackedTables& tracked, TableId id) {
  const TableSnapshot* snapshot = FindSnapshot(tracked, id);
  return snapshot != nullptr && snapshot->pending();
}

void ScheduleCopy(TrackedTables& tracked, TableId id, bool optional) {
  using enum TableSnapshot::Phase;
  // A copy that is still pending will bring every row.
  const auto phase = IsPending(tracked, id) ? kPending : kRunning;
  tracked.state.snapshots[id] = {.phase = phase, .optional = optional};
  tracked.state.changes_only.erase(id);
}

void ScheduleRequestedCopy(TrackedTables& tracked, TableId id, const Where& where) {
  const Repair* needed = tracked.state.FindRepair(id);
  const std::optional<Repair> repair = needed != nullptr ? std::optional(*needed) : std::nullopt;
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  const bool is_copying = earlier != nullptr && !earlier->is_resync();
  if (where.empty() || (is_copying && earlier->only.empty())) {
    ScheduleCopy(tracked, id);
  } else {
    std::vector<Where> only = is_copying ? earlier->only : std::vector<Where>();
    only.push_back(where);
    tracked.state.snapshots[id] = {.phase = TableSnapshot::Phase::kRunning,
                                   .only = std::move(only)};
  }
  if (repair) ScheduleRepair(tracked, id, *repair);
}

void ScheduleRepair(TrackedTables& tracked, TableId id, const Repair& repair) {
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  if (earlier == nullptr || earlier->is_resync()) return ScheduleResync(tracked, id, repair);
  if (earlier->pending()) return;
  tracked.state.snapshots.at(id).repair = Merged(tracked, id, repair);
}

void ScheduleResync(TrackedTables& tracked, TableId id, const Repair& repair) {
  using enum TableSnapshot::Kind;
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  const bool for_copy = earlier != nullptr && earlier->kind != kResync && earlier->only.empty();
  TableSnapshot resync{.phase = TableSnapshot::Phase::kRunning,
                       .kind = for_copy ? kResyncForCopy : kResync,
                       .optional = repair.trigger != Repair::Trigger::kRequest &&
                                   (earlier == nullptr || earlier->optional),
                       .repair = Merged(tracked, id, repair)};
  if (for_copy) resync.repair->added = RowScope::All();
  tracked.state.snapshots[id] = std::move(resync);
}

TableSnapshot StartedOver(const TableSnapshot& snapshot) {
  return {snapshot.phase, snapshot.kind, snapshot.optional, {}, 0, snapshot.repair, snapshot.only};
}

Destination DestinationOf(const Pipeline& pipeline, const TableName& table) {
  return {TopicFor(pipeline, table), PresentedName(pipeline, table)};
}

std::set<TableId> FinishSnapshots(TrackedTables& tracked, const Pipeline& pipeline,
                                  const std::map<TableId, std::string>& obstacles) {
  std::set<TableId> resynced;
  std::map<TableId, Repair> formers;
  for (const auto& [id, obstacle] : obstacles) {
    const TableSnapshot finished = std::move(tracked.state.snapshots.extract(id).mapped());
    if (!finished.repair) continue;
    if (!finished.is_resync()) {
      ScheduleResync(tracked, id, *finished.repair);
      resynced.insert(id);
    } else if (!obstacle.empty()) {
      tracked.state.unrepaired[id] = {*finished.repair, obstacle};
    } else if (finished.repair->former) {
      formers[id] = *finished.repair;
    }
  }
  if (!formers.empty()) resynced.merge(ForgetFormerTables(tracked, pipeline, formers));
  return resynced;
}

}  // namespace vastcdc::snapshot
