#include "common/db/postgres/admin/activity.h"

#include <algorithm>
#include <thread>

#include "common/base/text.h"

namespace vastcdc::db {
namespace {

constexpr Duration kShortestListed = 1s;

constexpr const char* kOpenOnPostgres = R"(
    SELECT backend_xid::text, pid, usename, datname,
           floor(date_part('epoch', clock_timestamp() - xact_start))::int8
      FROM pg_stat_activity WHERE backend_xid IS NOT NULL ORDER BY age(backend_xid) DESC)";

// There a session does not show its transaction, and others' sessions are hidden from most roles.
constexpr const char* kOpenOnGauss = R"(
    SELECT l.first_xid::text, l.pid, a.usename, a.datname,
           floor(date_part('epoch', clock_timestamp()) - date_part('epoch', a.xact_start))::int8
      FROM (SELECT pid, sessionid, min(transactionid::text::int8) AS first_xid FROM pg_locks
             WHERE locktype = 'transactionid' AND granted AND mode = 'ExclusiveLock'
               AND transactionid::text NOT IN (SELECT "transaction"::text FROM pg_prepared_xacts)
               AND sessionid <> 0
             GROUP BY pid, sessionid) l
      LEFT JOIN pg_stat_activity a ON a.sessionid = l.sessionid ORDER BY l.first_xid)";

constexpr const char* kPreparedTransactions = R"(
    SELECT x."transaction"::text, x.gid, x."owner", x."database",
           floor(date_part('epoch', clock_timestamp()) - date_part('epoch', x."prepared"))::int8
      FROM pg_prepared_xacts x ORDER BY x."prepared")";

std::vector<LongTransaction> ListTransactions(Database& database, const char* sql,
                                              LongTransaction::State state) {
  std::vector<LongTransaction> listed;
  for (const Row& row : database.Query(sql)) {
    LongTransaction one{.state = state,
                        .id = row.at(0),
                        .user = row.at(2),
                        .database = row.at(3),
                        .age_seconds = ParseInteger<std::uint64_t>(row.at(4))};
    (state == LongTransaction::State::kPrepared ? one.prepared_as : one.session) = row.at(1);
    listed.push_back(std::move(one));
  }
  return listed;
}

// Empty before PostgreSQL 14.
std::string ReadSpilledBytes(Database& database, const SourceSpec& source) {
  if (database.Query("SELECT 1 FROM pg_class WHERE relname = 'pg_stat_replication_slots'")
          .empty()) {
    return "";
  }
  const Rows rows = database.Query(
      "SELECT nullif(spill_bytes, 0) FROM pg_stat_replication_slots WHERE slot_name = $1",
      {source.slot.name});
  return rows.empty() ? "" : rows.front().at(0);
}

// The names of a slot's files tell their transactions. PostgreSQL 15 shows them to pg_monitor.
void AddSpillFiles(Database& database, const SourceSpec& source, Activity& activity) {
  if (database
          .Query("SELECT 1 FROM pg_proc WHERE proname = 'pg_ls_replslotdir'"
                 " AND has_function_privilege(oid, 'EXECUTE')")
          .empty()) {
    return;
  }
  for (const Row& row :
       database.Query(fmt::format("SELECT split_part(f.name, '-', 2), sum(f.size)"
                                  " FROM pg_replication_slots s, pg_ls_replslotdir(s.slot_name) f"
                                  " WHERE s.slot_name = $1 AND f.name LIKE 'xid-%'"
                                  " GROUP BY 1 ORDER BY 2 DESC LIMIT {}",
                                  Activity::kMostTransactions),
                      {source.slot.name})) {
    auto& all = activity.transactions;
    auto found = std::ranges::find(all, row.at(0), &LongTransaction::id);
    if (found == all.end()) {
      // A large one need not be among the oldest.
      const auto open = ListTransactions(database, kOpenOnPostgres, LongTransaction::State::kOpen);
      const auto young = std::ranges::find(open, row.at(0), &LongTransaction::id);
      const LongTransaction ended{.state = LongTransaction::State::kDecoding, .id = row.at(0)};
      found = all.insert(found, young == open.end() ? ended : *young);
    }
    found->decoded_bytes = ParseInteger<std::uint64_t>(row.at(1));
  }
}

}  // namespace

Activity ReadActivity(Database& database, const SourceSpec& source) {
  using enum LongTransaction::State;
  const bool is_gauss = database.capabilities().family == Family::kGauss;
  const char* open_sql = is_gauss ? kOpenOnGauss : kOpenOnPostgres;
  const auto is_hidden = [](const LongTransaction& one) { return !one.age_seconds; };
  Activity activity;
  std::vector<LongTransaction> open = ListTransactions(database, open_sql, kOpen);
  const std::string spilled = ReadSpilledBytes(database, source);
  if (!spilled.empty() || std::ranges::any_of(open, is_hidden)) {
    // Without its age, only a second look tells a long transaction from a passing one.
    std::this_thread::sleep_for(kShortestListed);
    const std::vector<LongTransaction> later = ListTransactions(database, open_sql, kOpen);
    std::erase_if(open, [&](const LongTransaction& one) {
      return std::ranges::count(later, one.id, &LongTransaction::id) == 0;
    });
    activity.is_spilling = ReadSpilledBytes(database, source) != spilled;
  }
  if (std::ranges::any_of(open, is_hidden)) {
    activity.grant = is_gauss ? fmt::format("ALTER ROLE {} MONADMIN", QuoteName(source.user))
                              : "GRANT pg_monitor TO " + QuoteName(source.user);
  }
  for (auto listed : {open, ListTransactions(database, kPreparedTransactions, kPrepared)}) {
    std::erase_if(listed, [](const LongTransaction& one) { return one.age_seconds == 0U; });
    listed.resize(std::min(listed.size(), Activity::kMostTransactions));
    std::ranges::move(listed, std::back_inserter(activity.transactions));
  }
  if (!is_gauss) AddSpillFiles(database, source, activity);
  return activity;
}

}  // namespace vastcdc::db
