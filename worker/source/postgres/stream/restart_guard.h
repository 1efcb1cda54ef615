#pragma once

#include <cstdint>
#include <optional>

#include "worker/source/postgres/stream/safe_restarts.h"

// Keeps openGauss's slot where decoding can start again without losing rows. No I/O.
//
// Decoding starts at the slot's restart_lsn, which is a record of running transactions. openGauss
// takes all before it for visible, and at the next such record lowers that bound to the oldest
// transaction that still runs, in any database. DDL that committed before restart_lsn, after that
// transaction had begun, is then invisible. Its table's rows are left out or lack columns, in
// silence. So the WAL between a DDL commit and the end of all older transactions is no place for
// restart_lsn. The rest of the WAL is a series of safe ranges, which polls of the catalog find.
//
// restart_lsn never passes the position that the slot is told, so it stays in a range while that
// position does. To reach the next range it has to cross the DDL, and the server moves it in two
// steps: first to the record after the old position, and only then to a recent one. So the limit
// stays behind until the next range holds a record to restart from. A worker that starts between
// the two steps can then have the server take the second one before anything is decoded.
//
// Where that fails, the ranges still tell which tables a start can miss, and those are copied.
namespace vastcdc::postgres {

// Read in this order.
struct TransactionPoll {
  Lsn wal_before;
  std::optional<std::uint64_t> oldest_running;
  std::uint64_t next_xid = 0;  // Above all that run, and all that had ended before the poll.
  Lsn wal_after;
  WallTime time;
};

// How far the slot may be told, once a checkpoint with these two is stored.
[[nodiscard]] Lsn ConfirmablePosition(Lsn delivered, const std::optional<SafeRestarts>& restarts);

class RestartGuard {
 public:
  // The server logs its running transactions at least once in `record_period`.
  RestartGuard(SafeRestarts state, Duration record_period)
      : state_(std::move(state)), record_period_(record_period) {}

  // `catalog_changed` is read after the poll: whether a transaction from the last range's xid on
  // has changed the catalog.
  void Observe(const TransactionPoll& poll, bool catalog_changed);
  // Forgets the ranges that the slot has left behind.
  void NoteRestart(Lsn restart);

  [[nodiscard]] const SafeRestarts& state() const { return state_; }
  // A start at `restart` can overlook the DDL of the transactions from this one on. Nothing if it
  // is safe.
  [[nodiscard]] std::optional<std::uint64_t> OverlooksFrom(Lsn restart) const;
  // Since when the limit has waited for the oldest running transaction, if it does.
  [[nodiscard]] std::optional<WallTime> waiting_since() const {
    return pending_ ? std::optional(pending_->time) : std::nullopt;
  }

 private:
  void BeginRange(std::uint64_t xid, const TransactionPoll& poll);
  void ExtendRange(const TransactionPoll& settled, WallTime now);

  SafeRestarts state_;
  Duration record_period_;
  // An earlier poll, until the transactions that ran then have ended.
  std::optional<TransactionPoll> pending_;
};

}  // namespace vastcdc::postgres
