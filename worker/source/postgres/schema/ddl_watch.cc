#include "worker/source/postgres/schema/ddl_watch.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/postgres/admin/catalog.h"

namespace vastcdc::postgres {

// ANALYZE changes the catalog too, but cannot share a transaction with writes.
std::uint32_t ReadDatabaseVersion(db::Database& database) {
  const std::string stamp =
      db::ReadCatalogStamp(database, {"pg_constraint", "pg_depend", "pg_description", "pg_proc",
                                      "pg_rewrite", "pg_trigger", "pg_type"});
  const std::string tables_dropped =
      database.QueryValue("SELECT pg_stat_get_tuples_deleted('pg_class'::regclass)");
  return std::max(1U, ShortDigest(stamp + " " + tables_dropped));
}

Horizon DelayedHorizon::Next(Horizon today, Horizon stored, Instant now) {
  constexpr Duration kDelay = 1min;
  if (delayed_ && now - waiting_since_ < kDelay) return *delayed_;
  const Horizon first = stored == 0 ? today : std::min(stored, today);
  delayed_ = delayed_ ? waiting_ : first;
  waiting_ = today;
  waiting_since_ = now;
  return *delayed_;
}

}  // namespace vastcdc::postgres
