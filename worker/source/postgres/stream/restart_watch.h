#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/db/postgres/admin/catalog.h"
#include "worker/source/postgres/stream/restart_guard.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// Polls openGauss for a RestartGuard, during one attempt. Its arguments must outlive it.
class RestartWatch {
 public:
  RestartWatch(db::Database& database, const SourceSpec& source)
      : database_(database), source_(source) {}

  // Sets the safe restarts of `captured`, and marks the tables whose changes the stream can miss.
  // The first call must come before the stream starts. Throws Reconnecting once a new stream would
  // miss none.
  void Poll(const Checkpoint& stored, CapturedTables& captured);
  // For the holder of the slot, which may have been made or moved since the first poll. Throws
  // Reconnecting if the stream can miss more than that poll found.
  void CheckStart(CapturedTables& captured);

 private:
  void Begin(const Checkpoint& stored);
  [[nodiscard]] SafeRestarts GuessRanges();
  [[nodiscard]] TransactionPoll ReadTransactions();
  // Zero stands for all tables.
  [[nodiscard]] std::set<db::Oid> ReadAltered(std::uint64_t since_xid);
  // Those that a stream would miss changes of if it started now.
  [[nodiscard]] std::set<db::Oid> FindOverlooked();
  void Warn(const TransactionPoll& poll, CapturedTables& captured) const;

  db::Database& database_;
  const SourceSpec& source_;
  std::optional<RestartGuard> guard_;
  Duration record_period_{};
  bool slot_is_new_ = false;
  std::set<db::Oid> tables_;
  std::set<db::Oid> overlooked_;  // By this attempt's stream.
};

}  // namespace vastcdc::postgres
