#pragma once

#include <optional>
#include <set>

#include "common/db/postgres/admin/provision.h"
#include "worker/source/postgres/source_state.h"

namespace vastcdc::postgres {

// If someone publishes a table during a transaction that writes to it, openGauss sends none of the
// table's rows from then on, until a client connects anew past that transaction.
//
// So a table that someone else has published awaits a reconnect, and is not ready. The stored state
// says so until the slot has passed the table's writers. From then on any new stream is safe.
class ReconnectWatch {
 public:
  // For one stream. Both must outlive it.
  ReconnectWatch(db::Database& database, const SourceSpec& source)
      : database_(database), source_(source) {}

  // Adds to `next` the tables that await a reconnect. Throws Reconnecting once it is time for one.
  void Poll(const db::Published& published, const std::optional<Progress>& progress,
            const SourceState& stored, SourceState& next, CapturedTables& captured);

 private:
  [[nodiscard]] bool SlotHasPassedWriters(Lsn delivered);

  db::Database& database_;
  const SourceSpec& source_;
  std::set<db::Oid> trusted_;  // Published by us, between the transactions of their writers.
  std::set<db::Oid> awaiting_;
  db::Writers writers_;
  std::optional<Lsn> writers_ended_by_;
};

}  // namespace vastcdc::postgres
