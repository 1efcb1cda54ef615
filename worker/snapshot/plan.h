#pragma once

#include <functional>
#include <map>

#include "common/spec/checkpoint.h"
#include "common/spec/pipeline.h"
#include "worker/source/source.h"

// Which tables are owed a copy or a resync. No I/O.
namespace vastcdc::snapshot {

// For a new stream. `in_use` says whether a table's topic has records already.
[[nodiscard]] CopyPlan FirstPlan(const SnapshotSpec& spec, const ServedTables& served,
                                 const std::function<bool(const TableName&)>& in_use);
// In place of a plan that is lost or was made for another source. Nothing is owed.
[[nodiscard]] CopyPlan AdoptTables(const SnapshotSpec& spec, const ServedTables& served);

// Takes in the tables that are new, and forgets those that are no longer served.
void FollowTables(CopyPlan& plan, const SnapshotSpec& spec, const ServedTables& served);

// Throws RequestMatchesNothing for a pattern of the request that matches no served table.
void ApplyRequest(CopyPlan& plan, const RequestSpec& request, const ServedTables& served);

}  // namespace vastcdc::snapshot
