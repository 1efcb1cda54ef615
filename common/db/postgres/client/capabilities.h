#pragma once

#include <string_view>

#include "common/db/postgres/client/server.h"
#include "common/spec/pipeline.h"

namespace vastcdc::db {

inline constexpr std::string_view kMppdbDecoding = "mppdb_decoding";
inline constexpr std::string_view kWal2json = "wal2json";

// It decides the dialect of administration and of the replication protocol. kGauss is VastBase,
// openGauss and their relatives.
enum class Family { kPostgres, kGauss };

// How a server behaves with the manifest's plugin. Other code asks this, and not for the product.
struct Capabilities {
  Family family = Family::kPostgres;
  // Only pgoutput does. The others send the rows of every table, and may run on a server that has
  // no publications.
  bool uses_publication = false;
  // Both the stream and snapshots give commit sequence numbers.
  bool has_csn = false;
  bool has_timeline_history = false;
  bool can_set_unlogged = false;
  // If not, a table's partitions have files but no rows in pg_class.
  bool partitions_are_tables = false;
  // A replication connection of ours can be taken for a synchronous standby.
  bool counts_us_as_standby = false;

  // A table can be emptied without a word in the stream.
  bool hides_truncate = false;
  // What a transaction writes after its first DDL is not decoded: see ddl_watch.h.
  bool hides_rows_after_ddl = false;
  // Decoding that starts while a transaction is open can overlook later DDL: see RestartGuard.
  bool overlooks_ddl = false;
  // A table that is published while it is written to needs a new stream: see ReconnectWatch.
  bool needs_reconnect = false;
  // REPLACE logs inserts that it then takes back: see SpeculativeInserts.
  bool has_replace = false;
  // A snapshot does not list the transactions that were running.
  bool snapshots_omit_running = false;
};

[[nodiscard]] Family FamilyOf(const Server& server);
[[nodiscard]] Capabilities CapabilitiesOf(const Server& server, const SourceSpec& source);

// For what is decided without a server.
[[nodiscard]] inline bool UsesPublication(const SourceSpec& source) {
  return source.plugin != kMppdbDecoding && source.plugin != kWal2json;
}

}  // namespace vastcdc::db
