#include "worker/source/postgres/schema/ddl_watch.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/postgres/admin/catalog.h"

namespace vastcdc::postgres {
namespace {

// ANALYZE changes the catalog too, but only that of a temporary table can share a transaction.
constexpr const char* kStatisticsQuery = R"(
    SELECT sum(CASE WHEN relpersistence = 'p' THEN pg_stat_get_tuples_deleted(oid)
                    ELSE pg_stat_get_analyze_count(oid) END)
      FROM pg_class
     WHERE relpersistence IN ('t', 'g')
        OR oid IN ('pg_class'::regclass, 'pg_depend'::regclass, 'pg_proc'::regclass))";

}  // namespace

std::uint32_t ReadDatabaseVersion(db::Database& database) {
  const std::string stamp =
      db::ReadCatalogStamp(database, {"pg_constraint", "pg_depend", "pg_description", "pg_proc",
                                      "pg_rewrite", "pg_trigger", "pg_type"});
  return std::max(1U, ShortDigest(stamp + " " + database.QueryValue(kStatisticsQuery)));
}

DelayedHorizon Delay(const std::optional<DelayedHorizon>& stored, Horizon today, WallTime now) {
  // A server that has gone back in time gives the same ids again.
  if (!stored || today < stored->current) return {today, today, now};
  if (std::chrono::abs(now - stored->next_read_at) < 1min) return *stored;
  return {std::min(stored->next, today), today, now};
}

}  // namespace vastcdc::postgres
