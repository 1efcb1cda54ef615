#include "common/db/postgres/admin/slot.h"

#include "common/base/wait.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/statements.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

constexpr Duration kCreateTimeout = 150s;
constexpr Duration kQueryPause = 100ms;

const char* ConfirmedColumn(const Server& server) {
  if (server.Has("pg_replication_slots.confirmed_flush_lsn")) return "confirmed_flush_lsn";
  return server.Has("pg_replication_slots.confirmed_flush") ? "confirmed_flush" : "NULL";
}

const char* InvalidatedTest(const Server& server) {
  if (server.Has("pg_replication_slots.invalidation_reason")) {
    return "invalidation_reason IS NOT NULL";
  }
  return server.Has("pg_replication_slots.wal_status") ? "wal_status = 'lost'" : "false";
}

// openGauss starts to decode as if all before the slot's first record had ended. At the next such
// record it takes what is still running into account, and forgets the DDL that came after that had
// begun. A table that was published then is left out of the stream in silence.
void AwaitOlderTransactions(Database& database) {
  const std::string now = database.QueryValue("SELECT txid_current()");
  const auto ended = [&] {
    return database
        .Query(
            "SELECT 1 FROM pg_locks WHERE locktype = 'transactionid' AND granted"
            " AND transactionid::text::numeric < $1::numeric",
            {now})
        .empty();
  };
  if (!WaitUntil(ended, kCreateTimeout, kQueryPause)) {
    throw Error(kDatabaseBusy, "a new slot waits for the transactions that are open");
  }
}

}  // namespace

std::optional<SlotFacts> ReadSlot(Database& database, const SourceSpec& source) {
  const Server& server = database.server();
  const Rows rows = database.Query(
      fmt::format(
          "SELECT plugin, database, active::int, ({})::int, {}, restart_lsn, {}, {}"
          " FROM pg_replication_slots WHERE slot_name = $1",
          InvalidatedTest(server), ConfirmedColumn(server),
          server.Has("pg_replication_slots.invalidation_reason") ? "invalidation_reason" : "NULL",
          server.Has("pg_replication_slots.failover") ? "failover::int" : "0"),
      {source.slot.name});
  if (rows.empty()) return std::nullopt;
  const Row& row = rows.front();
  if (row.at(0) != source.plugin || row.at(1) != source.database) {
    throw Error(kSlotMismatch, "the slot {} exists, with plugin \"{}\" on database \"{}\"",
                source.slot.name, row.at(0), row.at(1));
  }
  return SlotFacts{.active = row.at(2) == "1",
                   .invalidated = row.at(3) == "1",
                   .invalidation_reason = row.at(6),
                   .failover = row.at(7) == "1",
                   .confirmed = Lsn::Parse(row.at(4)),
                   .restart = Lsn::Parse(row.at(5)).value_or(Lsn())};
}

void RequireIdleSlot(Database& database, const SourceSpec& source, Duration timeout) {
  const auto idle = [&] { return !ReadSlot(database, source).value_or(SlotFacts()).active; };
  if (!WaitUntil(idle, timeout, kQueryPause)) {
    throw Error(kSlotBusy, "the slot {} is in use", source.slot.name);
  }
}

Problem MissingSlot(const SourceSpec& source, const Server& server) {
  return {kSlotMissing,
          fmt::format("the slot {} does not exist", source.slot.name),
          {Sql("SELECT " + CreateSlotCall(source, WantsFailoverSlot(source, server)) + ";")}};
}

Error InvalidatedSlot(const SourceSpec& source, const SlotFacts& slot) {
  // Before there were other reasons, the server named none.
  const std::string reason =
      slot.invalidation_reason.empty() ? "wal_removed" : slot.invalidation_reason;
  const char* meaning = "";
  if (reason == "wal_removed") meaning = ": it held more WAL than max_slot_wal_keep_size";
  if (reason == "idle_timeout") meaning = ": nobody read it within idle_replication_slot_timeout";
  return {kSlotLost, "the server invalidated the slot {} ({}){}", source.slot.name, reason,
          meaning};
}

void CreateSlot(Database& database, const SourceSpec& source) {
  if (database.capabilities().overlooks_ddl) AwaitOlderTransactions(database);
  // Waiting for a transaction counts as waiting for a lock, yet nobody queues behind this wait.
  database.SetLockTimeout(kCreateTimeout);
  try {
    database.Query("SELECT " + CreateSlotCall(source, WantsFailoverSlot(source, database.server())),
                   {}, kCreateTimeout);
  } catch (const Error& error) {
    if (SqlstateOf(error) != "42710") throw;  // duplicate_object
    throw Error(kSlotBusy, "another client has just made the slot {}", source.slot.name);
  }
  database.SetLockTimeout(kLockTimeout);
}

std::string EnableFailoverCommand(const SourceSpec& source) {
  return fmt::format("ALTER_REPLICATION_SLOT {} (FAILOVER true)", QuoteName(source.slot.name));
}

void DropSlot(Database& database, const SourceSpec& source) {
  const Rows rows = database.Query(
      "SELECT 1 FROM pg_replication_slots"
      " WHERE slot_name = $1 AND plugin = $2 AND database = current_database()",
      {source.slot.name, source.plugin});
  if (rows.empty()) return;
  RequireIdleSlot(database, source);
  database.Query("SELECT pg_drop_replication_slot($1)", {source.slot.name});
}

Lsn ReadWalEnd(Database& database) {
  return ParseLsn(database.QueryValue(database.server().Has("pg_current_xlog_insert_location")
                                          ? "SELECT pg_current_xlog_insert_location()"
                                          : "SELECT pg_current_wal_insert_lsn()"));
}

Lsn ReadReachableWalEnd(Database& database) {
  const Lsn end = ReadWalEnd(database);
  // Its commit record makes the server flush, and so send, all WAL before it.
  database.Query("SELECT txid_current()");
  return end;
}

Lsn ParseLsn(const std::string& text) {
  if (const auto lsn = Lsn::Parse(text)) return *lsn;
  throw Error(kBadMessage, "the server gave \"{}\" for a WAL position", text);
}

}  // namespace vastcdc::db
