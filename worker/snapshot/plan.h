#pragma once

#include <functional>
#include <optional>

#include "common/spec/pipeline.h"
#include "worker/model/captured_tables.h"
#include "worker/snapshot/schedule.h"

// Which tables need a copy or a resync. No I/O.
namespace vastcdc::snapshot {

// Whether a table's topic has records already.
using InUse = std::function<bool(const TableName&)>;

// For a new stream.
[[nodiscard]] TrackedTables FirstTables(const SnapshotSpec& spec, const CapturedTables& captured,
                                        const InUse& in_use);
// In place of tables that are lost, or that were another source's and had the given `names`. A
// table whose topic is in use is taken to have been copied.
[[nodiscard]] TrackedTables AdoptTables(const SnapshotSpec& spec, const CapturedTables& captured,
                                        const InUse& in_use,
                                        const std::map<TableId, NameHistory>* names);

// For the result of either: takes the manifest's row filters to be those in effect.
void NoteFilters(TrackedTables& tracked, const Pipeline& pipeline, const CapturedTables& captured);

// Takes in new names, tables and row filters, and forgets those that are no longer captured.
// Returns a gap for a table that has been out of the stream since the last call, which is resynced.
// No change up to the progress will be sent again, and its top level has followed already. Without
// `in_use`, only the definitions tell what a topic holds.
[[nodiscard]] std::optional<Error> FollowTables(TrackedTables& tracked, const Pipeline& pipeline,
                                                const CapturedTables& captured,
                                                const Progress& delivered,
                                                const InUse& in_use = {});

// For all tables. Only in an empty topic does a copy leave nothing to delete.
void RepairAll(TrackedTables& tracked, const Repair& repair, const CapturedTables& captured,
               const InUse& in_use);
// Returns a gap, unless no captured table has one of these topics.
[[nodiscard]] std::optional<Error> RefillTopics(TrackedTables& tracked, const Pipeline& pipeline,
                                                const CapturedTables& captured,
                                                const std::set<std::string>& topics);
// After a crash of a sink that is not atomic, it is not known which rows of such a copy were sent.
void ResyncKeylessCopies(TrackedTables& tracked, const CapturedTables& captured);
// After such a crash too. See SubscriptionState::refiltered.
void DropReplayOfRefiltered(TrackedTables& tracked, const TrackedTables& before);

// Throws unless the request can be carried out on these tables: RequestMatchesNothing for a pattern
// that matches none, or RuleMismatch for a `where` that does not fit one.
void CheckRequest(const TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured);
void ApplyRequest(TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured, const InUse& in_use);

}  // namespace vastcdc::snapshot
