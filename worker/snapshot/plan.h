#pragma once

#include <functional>
#include <optional>

#include "common/spec/pipeline.h"
#include "worker/model/captured_tables.h"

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

// Takes in new names and tables, and forgets those that are no longer captured. Returns a gap for a
// table that has been out of the stream since the last call, which is copied again. No change up to
// `delivered` will be sent again.
[[nodiscard]] std::optional<Error> FollowTables(TrackedTables& tracked, const Pipeline& pipeline,
                                                const CapturedTables& captured,
                                                const Offset& delivered);

// Throws RequestMatchesNothing for a pattern of the request that matches no captured table.
void ApplyRequest(TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured, const InUse& in_use);

// The same copy with all of its rows still to send.
[[nodiscard]] TableSnapshot StartedOver(const TableSnapshot& snapshot);

}  // namespace vastcdc::snapshot
