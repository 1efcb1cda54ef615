#pragma once

#include <map>
#include <optional>
#include <set>

#include "common/spec/pipeline.h"
#include "common/state/tracked_tables.h"

// Edits of one table's snapshot. No I/O.
namespace vastcdc::snapshot {

// Null if none is unfinished.
[[nodiscard]] const TableSnapshot* FindSnapshot(const TrackedTables& tracked, TableId id);
[[nodiscard]] bool IsPending(const TrackedTables& tracked, TableId id);

// Of all rows, in place of any other snapshot.
void ScheduleCopy(TrackedTables& tracked, TableId id, bool optional = false);
// A copy sends no deletes, so any repair that the table needs follows this one. Unless `where` is
// empty, it sends only the rows that fit it, and those that an unfinished copy owes.
void ScheduleRequestedCopy(TrackedTables& tracked, TableId id, const Where& where = {});
// Several causes share one resync. A copy that is pending makes it needless, and one that is
// running goes first.
void ScheduleRepair(TrackedTables& tracked, TableId id, const Repair& repair);
// The same, but it takes the place of any copy.
void ScheduleResync(TrackedTables& tracked, TableId id, const Repair& repair);
// The same copy with all of its rows still to send.
[[nodiscard]] TableSnapshot StartedOver(const TableSnapshot& snapshot);

// A table's records are told from all others by this.
using Destination = std::pair<std::string, TableName>;
[[nodiscard]] Destination DestinationOf(const Pipeline& pipeline, const TableName& table);

// Ends the tables' copies or resyncs, and schedules what must follow them. An obstacle is as in
// Unrepaired, or empty. Returns the tables that it has scheduled a resync of.
std::set<TableId> FinishSnapshots(TrackedTables& tracked, const Pipeline& pipeline,
                                  const std::map<TableId, std::string>& obstacles);

}  // namespace vastcdc::snapshot
