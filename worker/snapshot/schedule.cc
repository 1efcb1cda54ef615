#include "worker/snapshot/schedule.h"

#include "common/spec/names.h"

namespace vastcdc::snapshot {
namespace {

// With what an earlier resync of the table was for.
Repair Merged(TrackedTables& tracked, TableId id, const Repair& repair) {
  const Repair* earlier = tracked.subscription().FindRepair(id);
  Repair merged = earlier != nullptr ? *earlier : repair;
  merged.Merge(repair);
  tracked.subscription().unrepaired.erase(id);
  return merged;
}

// A former table's deletes can have hit rows of the table that has its name now.
std::set<TableId> ForgetFormerTable(TrackedTables& tracked, const Pipeline& pipeline, TableId id,
                                    const Repair& repair) {
  TableDefinitions definitions = *tracked.definitions;
  const Destination destination = DestinationOf(pipeline, definitions.tables.at(id).schema->name);
  definitions.tables.erase(id);
  tracked.names.erase(id);
  std::set<TableId> successors;
  for (const auto& [other, table] : definitions.tables) {
    if (!tracked.knows(other) || DestinationOf(pipeline, table.schema->name) != destination)
      continue;
    ScheduleRepair(tracked, other,
                   {.trigger = repair.trigger, .added = RowScope::All(), .cause = repair.cause});
    successors.insert(other);
  }
  tracked.definitions = Shared(std::move(definitions));
  return successors;
}

}  // namespace

const TableSnapshot* FindSnapshot(const TrackedTables& tracked, TableId id) {
  const auto& snapshots = tracked.subscription().snapshots;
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
  tracked.subscription().snapshots[id] = {.phase = phase, .optional = optional};
  tracked.subscription().changes_only.erase(id);
}

void ScheduleRepair(TrackedTables& tracked, TableId id, const Repair& repair) {
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  if (earlier == nullptr || earlier->is_resync()) return ScheduleResync(tracked, id, repair);
  if (earlier->pending()) return;
  tracked.subscription().snapshots.at(id).repair = Merged(tracked, id, repair);
}

void ScheduleResync(TrackedTables& tracked, TableId id, const Repair& repair) {
  using enum TableSnapshot::Kind;
  const TableSnapshot* earlier = FindSnapshot(tracked, id);
  const bool for_copy = earlier != nullptr && earlier->kind != kResync;
  TableSnapshot resync{.phase = TableSnapshot::Phase::kRunning,
                       .kind = for_copy ? kResyncForCopy : kResync,
                       .optional = repair.trigger != Repair::Trigger::kRequest &&
                                   (earlier == nullptr || earlier->optional),
                       .repair = Merged(tracked, id, repair)};
  if (for_copy) resync.repair->added = RowScope::All();
  tracked.subscription().snapshots[id] = std::move(resync);
}

TableSnapshot StartedOver(const TableSnapshot& snapshot) {
  return {snapshot.phase, snapshot.kind, snapshot.optional, {}, 0, snapshot.repair};
}

Destination DestinationOf(const Pipeline& pipeline, const TableName& table) {
  return {TopicFor(pipeline, table), PresentedName(pipeline, table)};
}

std::set<TableId> FinishSnapshot(TrackedTables& tracked, const Pipeline& pipeline, TableId id,
                                 const std::string& obstacle) {
  const TableSnapshot finished = std::move(tracked.subscription().snapshots.extract(id).mapped());
  if (!finished.repair) return {};
  if (!finished.is_resync()) {
    ScheduleResync(tracked, id, *finished.repair);
    return {id};
  }
  if (!obstacle.empty()) {
    tracked.subscription().unrepaired[id] = {*finished.repair, obstacle};
    return {};
  }
  if (!finished.repair->former) return {};
  return ForgetFormerTable(tracked, pipeline, id, *finished.repair);
}

}  // namespace vastcdc::snapshot
