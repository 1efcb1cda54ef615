#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/checklist.h"
#include "common/base/postgres/lsn.h"
#include "common/db/postgres/client/database.h"
#include "common/spec/pipeline.h"

// The replication slot and the write-ahead log.
namespace vastcdc::db {

struct SlotFacts {
  bool active = false;
  bool invalidated = false;         // The server has removed WAL or rows that it needs.
  std::string invalidation_reason;  // From PostgreSQL 17 on.
  bool failover = false;
  // Where a stream would start. Unknown while the slot is being made, and on the oldest openGauss.
  std::optional<Lsn> confirmed;
  Lsn restart;  // WAL is kept from here. Zero while the slot is being made.

  [[nodiscard]] std::uint64_t RetainedBytes(Lsn end) const {
    return invalidated || restart == Lsn() ? 0 : end.BytesSince(restart);
  }
};

// Throws SlotMismatch if the name is taken by a slot of another database or plugin.
[[nodiscard]] std::optional<SlotFacts> ReadSlot(Database& database, const SourceSpec& source);
// Throws SlotBusy if a client still has the slot after `timeout`. It may be one that reads, or a
// server process that is still making the slot.
void RequireIdleSlot(Database& database, const SourceSpec& source, Duration timeout = 0ms);
// For a slot that is not ours to make.
[[nodiscard]] Problem MissingSlot(const SourceSpec& source, const Server& server);
// SlotLost, with the server's reason.
[[nodiscard]] Error InvalidatedSlot(const SourceSpec& source, const SlotFacts& slot);
// Waits for the transactions now running, up to a deadline (DatabaseBusy). Throws SlotBusy if
// another client has made it first.
void CreateSlot(Database& database, const SourceSpec& source);
// For a replication connection. It waits while the slot is in use.
[[nodiscard]] std::string EnableFailoverCommand(const SourceSpec& source);
// Does nothing if there is none, or if the name is another database's. Throws SlotBusy while a
// client reads from it.
void DropSlot(Database& database, const SourceSpec& source);

// Where the next record will be written.
[[nodiscard]] Lsn ReadWalEnd(Database& database);
// A position past every commit so far, which even the stream of an idle server will reach.
[[nodiscard]] Lsn ReadReachableWalEnd(Database& database);

[[nodiscard]] Lsn ParseLsn(const std::string& text);

}  // namespace vastcdc::db
