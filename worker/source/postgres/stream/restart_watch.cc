#include "worker/source/postgres/stream/restart_watch.h"

#include <algorithm>
#include <tuple>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/offsets.h"
#include "worker/model/causes.h"

namespace vastcdc::postgres {
namespace {

// The server reads all the WAL that the slot holds.
constexpr Duration kAdvanceTimeout = 30min;
constexpr Duration kWarnOfHoldAfter = 1min;

// The tables whose decoding depends on a catalog row that is as new as $1. A row that was deleted
// does not count: to overlook that hides no change. A schema counts before it has a table.
constexpr const char* kAlteredQuery = R"(
    SELECT CASE WHEN relkind = 'c' THEN 0 ELSE oid::bigint END FROM pg_class
     WHERE relkind IN ('r', 'c') AND relpersistence = 'p' AND oid IN (
       SELECT oid FROM pg_class x WHERE NOT x.xmin < $1::xid
       UNION ALL SELECT attrelid FROM pg_attribute x WHERE NOT x.xmin < $1::xid
       UNION ALL SELECT indrelid FROM pg_index x WHERE NOT x.xmin < $1::xid
       UNION ALL SELECT CASE WHEN x.parttype = 's' THEN up.parentid ELSE x.parentid END
                   FROM pg_partition x LEFT JOIN pg_partition up ON up.oid = x.parentid
                  WHERE NOT x.xmin < $1::xid
       UNION ALL SELECT c.oid FROM pg_class c JOIN pg_class x ON x.oid = c.reltoastrelid
                  WHERE NOT x.xmin < $1::xid
       UNION ALL SELECT c.oid FROM pg_class c JOIN pg_namespace x ON x.oid = c.relnamespace
                  WHERE NOT x.xmin < $1::xid)
    UNION SELECT 0 FROM pg_enum x WHERE NOT x.xmin < $1::xid
    UNION SELECT 0 FROM pg_type x WHERE typtype IN ('d', 'r') AND NOT x.xmin < $1::xid
    UNION SELECT oid::bigint FROM pg_namespace x
           WHERE substr(nspname, 1, 3) <> 'pg_' AND NOT x.xmin < $1::xid)";
constexpr const char* kRepublishedQuery = R"(
    UNION SELECT 0 FROM pg_publication x WHERE pubname = $2 AND NOT x.xmin < $1::xid
    UNION SELECT prrelid::bigint FROM pg_publication_rel x
           WHERE prpubid IN (SELECT oid FROM pg_publication WHERE pubname = $2)
             AND NOT x.xmin < $1::xid)";

// It is 15 s, and the writer that keeps it may be a round late. Without incremental checkpoints
// that is the background writer, which on a quiet server sleeps for 50 rounds. With them it is the
// page writer, which logs nothing while no page is dirty, so two periods must also span a
// checkpoint.
Duration ReadRecordPeriod(db::Database& database) {
  const auto setting = [&](const char* name) {
    return database.QueryValue("SELECT coalesce(max(setting), '') FROM pg_settings WHERE name = $1",
                               {name});
  };
  const auto number = [&](const char* name) {
    return ParseInteger<std::int32_t>(setting(name)).value_or(0);
  };
  constexpr Duration kPeriod = 17s;
  if (setting("enable_incremental_checkpoint") == "off") {
    return kPeriod + 51 * Duration(number("bgwriter_delay"));
  }
  const Duration checkpoints = std::chrono::seconds(number("incremental_checkpoint_timeout"));
  return std::max(kPeriod, (checkpoints + kPeriod) / 2);
}

std::uint64_t ParseXid(const std::string& text) {
  if (const auto xid = ParseInteger<std::uint64_t>(text)) return *xid;
  throw Error(kBadMessage, "the server gave \"{}\" for a transaction's id", text);
}

}  // namespace

SafeRestarts RestartWatch::Poll(const Checkpoint& stored, const std::optional<SafeRestarts>& known,
                                CapturedTables& captured) {
  tables_.clear();
  for (const auto& [oid, table] : captured.tables) tables_.insert(oid);
  if (!guard_) {
    Begin(stored, known);
  } else if (!overlooked_.empty() && FindOverlooked().empty()) {
    throw Error(kReconnecting, "the slot has come to where decoding sees all DDL");
  }
  if (const auto slot = db::ReadSlot(database_, source_)) guard_->NoteRestart(slot->restart);
  const TransactionPoll poll = ReadTransactions();
  guard_->Observe(poll, !ReadAltered(guard_->state().ranges.back().xid).empty());
  // The server logs its running transactions only if something else has been logged.
  if (guard_->state().waits > 0) std::ignore = db::ReadReachableWalEnd(database_);

  for (auto& [oid, table] : captured.tables) {
    if (!overlooked_.contains(oid)) continue;
    table.misses_changes = true;
    table.ready = false;
  }
  Warn(poll, captured);
  return guard_->state();
}

SafeRestarts RestartWatch::CheckStart() {
  if (slot_is_new_) {
    const Lsn made_by = db::ReadWalEnd(database_);
    const std::uint64_t xid = guard_->state().ranges.front().xid;
    if (ReadAltered(xid).empty()) {
      guard_.emplace(SafeRestarts{.ranges = {{.until = made_by, .xid = xid}}, .limit = made_by},
                     record_period_);
    }
  }
  if (!std::ranges::includes(overlooked_, FindOverlooked())) {
    throw Error(kReconnecting, "the slot or the tables have changed since they were looked at");
  }
  return guard_->state();
}

void RestartWatch::Begin(const Checkpoint& stored, const std::optional<SafeRestarts>& known) {
  const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, source_);
  record_period_ = ReadRecordPeriod(database_);
  slot_is_new_ = !slot;
  if (slot_is_new_) {
    // Making the slot waits for these transactions.
    const TransactionPoll poll = ReadTransactions();
    guard_.emplace(SafeRestarts{.ranges = {{.until = poll.wal_before, .xid = poll.next_xid}},
                                .limit = poll.wal_before},
                   record_period_);
    return;
  }
  // After a gap, the WAL may be another.
  const bool holds = known && stored.progress && !stored.has_open_gap();
  guard_.emplace(holds ? *known : GuessRanges(), record_period_);
  overlooked_ = FindOverlooked();
  if (overlooked_.empty() || !holds) return;
  const Lsn target = std::min(LsnOf(stored.progress->offset), guard_->state().limit);
  if (target <= slot->confirmed.value_or(target)) return;
  log::Info("moving the slot to {}, past DDL that decoding could overlook", target.ToString());
  database_.Query("SELECT pg_replication_slot_advance($1, $2)",
                  {source_.slot.name, target.ToString()}, kAdvanceTimeout);
  overlooked_ = FindOverlooked();
}

// For a slot that nobody has watched. Only a transaction that still runs can show it to be unsafe.
SafeRestarts RestartWatch::GuessRanges() {
  const db::SlotFacts slot = db::ReadSlot(database_, source_).value_or(db::SlotFacts());
  const Lsn limit = slot.confirmed.value_or(slot.restart);
  const std::uint64_t catalog_xmin = ParseXid(database_.QueryValue(
      "SELECT catalog_xmin FROM pg_replication_slots WHERE slot_name = $1", {source_.slot.name}));
  const std::optional<std::uint64_t> oldest = ReadTransactions().oldest_running;
  if (oldest && !ReadAltered(*oldest).empty())
    return {.ranges = {{.xid = *oldest}}, .limit = limit};
  return {.ranges = {{.until = slot.restart, .xid = catalog_xmin}}, .limit = limit};
}

TransactionPoll RestartWatch::ReadTransactions() {
  TransactionPoll poll{.wal_before = db::ReadWalEnd(database_)};
  // openGauss's snapshots do not list the running transactions.
  poll.next_xid =
      ParseXid(database_.QueryValue("SELECT txid_snapshot_xmax(txid_current_snapshot())"));
  for (const db::Row& row : database_.Query("SELECT gxid FROM pg_get_running_xacts()")) {
    const std::uint64_t xid = ParseXid(row.at(0));
    if (xid == 0) continue;
    poll.oldest_running = std::min(xid, poll.oldest_running.value_or(xid));
    poll.next_xid = std::max(poll.next_xid, xid + 1);
  }
  poll.wal_after = db::ReadWalEnd(database_);
  poll.time = WallNow();
  return poll;
}

std::set<db::Oid> RestartWatch::ReadAltered(std::uint64_t since_xid) {
  std::string sql = kAlteredQuery;
  std::vector<std::string> parameters{std::to_string(since_xid)};
  if (database_.capabilities().uses_publication) {
    sql += kRepublishedQuery;
    parameters.push_back(source_.publication.name);
  }
  std::set<db::Oid> tables;
  for (const db::Row& row : database_.Query(sql, parameters))
    tables.insert(db::ParseOid(row.at(0)));
  return tables;
}

std::set<db::Oid> RestartWatch::FindOverlooked() {
  const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, source_);
  const auto xid = slot ? guard_->OverlooksFrom(slot->restart) : std::nullopt;
  if (!xid) return {};
  std::set<db::Oid> altered = ReadAltered(*xid);
  if (altered.contains(0)) return tables_;
  std::erase_if(altered, [&](db::Oid oid) { return !tables_.contains(oid); });
  return altered;
}

void RestartWatch::Warn(const TransactionPoll& poll, CapturedTables& captured) const {
  const std::optional<WallTime> since = guard_->waiting_since();
  if (since && poll.time - *since > kWarnOfHoldAfter) {
    captured.stream_warnings.push_back(fmt::format(
        "SlotHeld: the slot keeps its WAL until transaction {} has ended. Changes stream on.",
        poll.oldest_running.value_or(0)));
  }
  for (const auto& [oid, table] : captured.tables) {
    if (!table.misses_changes) continue;
    captured.stream_warnings.push_back(fmt::format(
        "DdlOverlooked: the server may leave out changes to {}, which will be resynced once "
        "the transactions that are older than its last DDL have ended.",
        table.name.ToString()));
  }
}

}  // namespace vastcdc::postgres
