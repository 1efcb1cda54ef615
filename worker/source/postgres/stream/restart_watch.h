#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/db/postgres/admin/catalog.h"
#include "worker/model/captured_tables.h"
#include "worker/source/postgres/stream/restart_guard.h"

namespace vastcdc::postgres {

// Polls openGauss for a RestartGuard, during one attempt. Its arguments must outlive it.
class RestartWatch {
 public:
  RestartWatch(db::Database& database, const SourceSpec& source)
      : database_(database), source_(source) {}

  // Returns what to store in place of `known`, and marks the tables whose changes the stream can
  // miss. The first call must come before the stream starts. Throws Reconnecting once a new stream
  // would miss none.
  [[nodiscard]] SafeRestarts Poll(const Checkpoint& stored,
                                  const std::optional<SafeRestarts>& known,
                                  CapturedTables& captured);
  // For the holder of the slot, which may have been made or moved since the first poll. Throws
  // Reconnecting if the stream can miss more than that poll found.
  [[nodiscard]] SafeRestarts CheckStart();

  // The tables whose changes the stream can miss.
  [[nodiscard]] const std::set<db::Oid>& overlooked() const { return overlooked_; }

 private:
  void Begin(const Checkpoint& stored, const std::optional<SafeRestarts>& known);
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
  std::set<db::Oid> overlooked_;
};

}  // namespace vastcdc::postgres
