#pragma once

#include "worker/model/batch.h"
#include "worker/schema/edit.h"

// Repairs after DDL that changes rows and leaves the definition as it was. No I/O. Each
// `horizon` is the progress's.
namespace vastcdc::schema {

// Compares the tables' storage with that of the last poll. Nothing if it is the same.
[[nodiscard]] std::optional<Outcome> FollowStorage(const Subscription& subscription,
                                                   const CapturedTables& poll, Horizon horizon);

// Whether the server can leave out changes to the table after any DDL.
[[nodiscard]] bool DdlHidesChanges(const TrackedTables& tracked, TableId table);

// For a stream that begins before its first poll, on a server where any DDL can hide changes.
void RepairUnwatched(TrackedTables& tracked, const CapturedTables& poll, Horizon horizon);

// Takes in a streamed batch's traces of such DDL, and each TRUNCATE that is not sent. Nothing if it
// has none.
[[nodiscard]] std::optional<Outcome> FollowTraces(const Subscription& subscription,
                                                  const CapturedTables& poll, const Batch& batch,
                                                  Horizon horizon);

// Turns deferred repairs into resyncs.
[[nodiscard]] std::optional<Outcome> BeginDeferred(const TrackedTables& tracked,
                                                   const std::set<TableId>& tables);
// For a source that tells by itself what its DDL has done to rows.
[[nodiscard]] std::optional<Outcome> FollowLog(const Subscription& subscription,
                                               const CapturedTables& poll,
                                               const std::map<TableId, Repair>& repairs);

}  // namespace vastcdc::schema
