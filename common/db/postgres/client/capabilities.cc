#include "common/db/postgres/client/capabilities.h"

namespace vastcdc::db {

Family FamilyOf(const Server& server) {
  return server.Has("pg_database.datcompatibility") ? Family::kGauss : Family::kPostgres;
}

Capabilities CapabilitiesOf(const Server& server, const SourceSpec& source) {
  const bool gauss = FamilyOf(server) == Family::kGauss;
  const bool publication = UsesPublication(source);
  // pgoutput's option for them came with the initial copy of subscriptions.
  const bool streams_csn =
      publication ? server.Has("pg_subscription_rel.srcsn") : source.plugin == kMppdbDecoding;
  // openGauss began to log it when publications came to have it. wal2json is not known to follow.
  const bool is_before_6 = gauss && !server.Has("pg_publication.pubtruncate");
  const bool streams_truncate = !gauss || (source.plugin != kWal2json && !is_before_6);
  return {.family = FamilyOf(server),
          .uses_publication = publication,
          .has_csn = streams_csn && server.Has("pg_export_snapshot_and_csn"),
          .has_timeline_history = !gauss,
          .can_set_unlogged = !gauss,
          .partitions_are_tables = !gauss,
          .counts_us_as_standby = !gauss,
          .hides_truncate = !streams_truncate,
          .hides_rows_after_ddl = is_before_6,
          .overlooks_ddl = gauss,
          .needs_reconnect = gauss && publication,
          .has_replace = gauss,
          .snapshots_omit_running = gauss};
}

}  // namespace vastcdc::db
