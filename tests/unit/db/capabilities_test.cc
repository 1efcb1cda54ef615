#include "common/db/postgres/client/capabilities.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

Capabilities OnGauss(const std::string& plugin, std::set<std::string> features = {}) {
  features.insert("pg_database.datcompatibility");
  return CapabilitiesOf({.features = std::move(features)}, {.plugin = plugin});
}

TEST(CapabilitiesTest, PostgresSendsTruncateAndNeedsNoGuards) {
  for (const char* plugin : {"pgoutput", "wal2json"}) {
    const Capabilities postgres = CapabilitiesOf({}, {.plugin = plugin});
    EXPECT_EQ(postgres.family, Family::kPostgres);
    EXPECT_FALSE(postgres.hides_truncate || postgres.overlooks_ddl || postgres.needs_reconnect);
  }
}

TEST(CapabilitiesTest, GaussSendsTruncateOnceItsPublicationsHaveIt) {
  EXPECT_TRUE(OnGauss("pgoutput").hides_truncate);
  EXPECT_FALSE(OnGauss("pgoutput", {"pg_publication.pubtruncate"}).hides_truncate);
  EXPECT_FALSE(OnGauss("mppdb_decoding", {"pg_publication.pubtruncate"}).hides_truncate);
  EXPECT_TRUE(OnGauss("wal2json", {"pg_publication.pubtruncate"}).hides_truncate);
}

TEST(CapabilitiesTest, GaussDecodesPastDdlOnceItsPublicationsHaveTruncate) {
  EXPECT_FALSE(CapabilitiesOf({}, {.plugin = "pgoutput"}).hides_rows_after_ddl);
  for (const char* plugin : {"pgoutput", "mppdb_decoding", "wal2json"}) {
    EXPECT_TRUE(OnGauss(plugin).hides_rows_after_ddl);
    EXPECT_FALSE(OnGauss(plugin, {"pg_publication.pubtruncate"}).hides_rows_after_ddl);
  }
}

TEST(CapabilitiesTest, CommitSequenceNumbersNeedBothTheSnapshotAndThePlugin) {
  const std::string snapshot = "pg_export_snapshot_and_csn";
  const std::string option = "pg_subscription_rel.srcsn";
  EXPECT_TRUE(OnGauss("pgoutput", {snapshot, option}).has_csn);
  EXPECT_FALSE(OnGauss("pgoutput", {snapshot}).has_csn);
  EXPECT_FALSE(OnGauss("pgoutput", {option}).has_csn);
  EXPECT_TRUE(OnGauss("mppdb_decoding", {snapshot}).has_csn);
  EXPECT_FALSE(OnGauss("wal2json", {snapshot, option}).has_csn);
}

TEST(CapabilitiesTest, OnlyAPublicationCanNeedAReconnect) {
  EXPECT_TRUE(OnGauss("pgoutput").needs_reconnect);
  EXPECT_FALSE(OnGauss("mppdb_decoding").needs_reconnect);
}

}  // namespace
}  // namespace vastcdc::db
