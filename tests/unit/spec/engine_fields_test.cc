#include "common/spec/manifest.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

SourceSpec SourceWithFields(const std::string& fields, const std::string& name = "shop") {
  const std::string text =
      "{apiVersion: vastcdc.io/v1, kind: CdcPipeline, metadata: {name: " + name +
      "}, spec: {tables: {include: [shop.t]}, kafka: {brokers: ['kafka:9092']}, "
      "source: {host: db, user: cdc, " +
      fields + "}}}";
  return ParseManifest(text, "p.yaml").source;
}

TEST(EngineFieldsTest, TheEngineDecidesThePort) {
  const SourceSpec unset = SourceWithFields("database: shop");
  EXPECT_EQ(unset.engine, Engine::kPostgres);
  EXPECT_EQ(unset.endpoints.at(0).port, 5432);
  const SourceSpec source = SourceWithFields("engine: mysql, standbys: [{host: b}]");
  EXPECT_EQ(source.engine, Engine::kMysql);
  EXPECT_EQ(source.endpoints.at(0).port, 3306);
  EXPECT_EQ(source.endpoints.at(1).port, 3306);
}

TEST(EngineFieldsTest, TheServerIdIsDerivedUnlessItIsGiven) {
  const std::uint32_t derived = SourceWithFields("engine: mysql").server_id;
  EXPECT_GE(derived, 1U << 31U);
  EXPECT_NE(derived, SourceWithFields("engine: mysql", "other").server_id);
  EXPECT_EQ(SourceWithFields("engine: mysql, serverId: 4294967295").server_id, 4294967295U);
}

TEST(EngineFieldsTest, ReadsEachKindOfStart) {
  using testing::FieldsAre;
  const auto start = [](const std::string& fields) {
    return SourceWithFields("engine: mysql, startAt: {" + fields + "}").start_at;
  };
  EXPECT_THAT(start("gtid: 0-1-5"), FieldsAre("0-1-5", "", 0U, std::nullopt));
  EXPECT_THAT(start("file: b.1, position: 5000000000"),
              FieldsAre("", "b.1", 5000000000U, std::nullopt));
  EXPECT_EQ(start("time: '2024-03-01T16:00:00.5+08:00'").time, WallTime(1'709'280'000'500ms));
}

TEST(EngineFieldsTest, RefusesWhatDoesNotFitTheEngine) {
  const std::pair<const char*, const char*> cases[] = {
      {"engine: postgres", "database"},
      {"engine: oracle", "engine"},
      {"database: shop, serverId: 1", "serverId"},
      {"database: shop, startAt: {gtid: 0-1-5}", "startAt"},
      {"engine: mysql, database: shop", "database"},
      {"engine: mysql, plugin: wal2json", "plugin"},
      {"engine: mysql, slot: {name: s}", "slot.name"},
      {"engine: mysql, tls: {mode: verify-ca, ca: {env: CA}}", "tls.mode"},
      {"engine: mysql, serverId: 0", "serverId"},
      {"engine: mysql, serverId: 4294967296", "serverId"},
      {"engine: mysql, startAt: {}", "startAt"},
      {"engine: mysql, startAt: {file: b.1}", "startAt"},
      {"engine: mysql, startAt: {gtid: 0-1-5, position: 4}", "startAt"},
      {"engine: mysql, startAt: {gtid: 0-1-5, time: '2024-03-01T16:00:00Z'}", "startAt"},
      {"engine: mysql, startAt: {time: '2024-02-30T16:00:00Z'}", "startAt.time"}};
  for (const auto& one : cases) {
    EXPECT_THAT(ErrorOf([&] { SourceWithFields(one.first); }),
                testing::HasSubstr(fmt::format("spec.source.{}: ", one.second)));
  }
}

}  // namespace
}  // namespace vastcdc
