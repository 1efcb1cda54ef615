#pragma once

#include <functional>
#include <optional>

#include "common/spec/pipeline.h"
#include "common/state/checkpoint.h"
#include "worker/source/source.h"

// Which tables are owed a copy or a resync. No I/O.
namespace vastcdc::snapshot {

// Whether a table's topic has records already.
using InUse = std::function<bool(const TableName&)>;

// For a new stream.
[[nodiscard]] CopyPlan FirstPlan(const SnapshotSpec& spec, const CapturedTables& captured,
                                 const InUse& in_use);
// In place of a plan that is lost or was made for another source. A table whose topic is in use
// is taken to have been copied.
[[nodiscard]] CopyPlan AdoptTables(const SnapshotSpec& spec, const CapturedTables& captured,
                                   const InUse& in_use);

// Takes in the tables that are new, and forgets those that are no longer captured. Returns a gap
// for a table that has been out of the stream since the last call, which is owed a copy too.
// `judged` says that FollowNames has seen these tables since the last call.
[[nodiscard]] std::optional<Error> FollowTables(CopyPlan& plan, const SnapshotSpec& spec,
                                                const CapturedTables& captured,
                                                bool judged = false);

// Throws RequestMatchesNothing for a pattern of the request that matches no captured table.
void ApplyRequest(CopyPlan& plan, const RequestSpec& request, const CapturedTables& captured,
                  const InUse& in_use);

}  // namespace vastcdc::snapshot
