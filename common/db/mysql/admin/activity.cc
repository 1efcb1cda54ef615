#include "common/db/mysql/admin/activity.h"

#include "common/base/text.h"

namespace vastcdc::mysql {

db::Activity ReadActivity(Connection& session) {
  using State = db::LongTransaction::State;
  // InnoDB gives its times in the machine's zone, whatever the session's is.
  session.Query("SET time_zone = 'SYSTEM'");
  const Rows rows = session.Query(
      fmt::format("SELECT t.trx_id, NULLIF(t.trx_mysql_thread_id, 0), p.user, p.db,"
                  " TIMESTAMPDIFF(SECOND, t.trx_started, NOW()), t.trx_rows_modified"
                  " FROM information_schema.innodb_trx t"
                  " LEFT JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id"
                  " WHERE t.trx_rows_modified > 0 AND t.trx_started < NOW() - INTERVAL 1 SECOND"
                  " ORDER BY t.trx_started LIMIT {}",
                  db::Activity::kMostTransactions));
  session.Query("SET time_zone = '+00:00'");
  db::Activity activity;
  for (const Row& row : rows) {
    // Only a prepared XA transaction outlives its session.
    activity.transactions.push_back({.state = row.at(1).empty() ? State::kPrepared : State::kOpen,
                                     .id = row.at(0),
                                     .session = row.at(1),
                                     .user = row.at(2),
                                     .database = row.at(3),
                                     .age_seconds = ParseInteger<std::uint64_t>(row.at(4)),
                                     .rows = ParseInteger<std::uint64_t>(row.at(5))});
  }
  return activity;
}

}  // namespace vastcdc::mysql
