#include "worker/source/mysql/schema/catalog.h"

#include "common/state/checkpoint.h"
#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

TEST(MysqlCatalogTest, AStoredCheckpointOpensAndItsCatalogReadsRows) {
  const std::string sample = ReadSourceFile("tests/data/state/checkpoint-v2-mysql.json");
  const Checkpoint checkpoint = ParseCheckpoint(sample, "it");
  EXPECT_EQ(ParseCheckpoint(WriteCheckpoint(checkpoint), "it"), checkpoint);
  const Progress& progress = checkpoint.progress.value();
  EXPECT_EQ(progress.source.engine, "mysql");

  const Place place = Place::Parse(progress.offset.token);
  EXPECT_EQ(place.at, (FilePosition{"binlog.000004", 2649}));
  EXPECT_EQ(place.prepared.value().sequence, 2199U);
  EXPECT_EQ(place.ToString(), progress.offset.token);

  const Catalog catalog = Catalog::Parse(progress.tables->definitions->catalog);
  EXPECT_EQ(catalog.applied_until, 1647U);
  EXPECT_EQ(catalog.charsets.at("shop"), "utf8mb4");
  EXPECT_EQ(catalog.Find({"shop", "orders"})->spec,
            ParseCreateTable(
                "CREATE TABLE orders (id bigint unsigned PRIMARY KEY AUTO_INCREMENT,"
                " state enum('new','paid') NOT NULL DEFAULT 'new', remark varchar(20) CHARSET gbk,"
                " total decimal(12,2) zerofill, UNIQUE by_note (remark)) CHARSET utf8mb4",
                false));
  BinlogPlayback dump(PlaceInFirstFile(), catalog);
  dump.Rotate();
  dump.Begin();
  dump.Send(EventType::kTableMap,
            TableMapBody("orders", Unhex("08fe0ff6"), Unhex("f701 2800 0c02")));
  dump.Send(EventType::kWriteRows, RowsBody(4, Unhex("08 0100000000000000 02 02d6d0")));
  dump.Commit();
  EXPECT_THAT(dump.transactions(), testing::ElementsAre("+orders 1|paid|中|NULL"));
}

TEST(MysqlCatalogTest, NeverGivesAnIdAgain) {
  Catalog catalog =
      Catalog::Parse(CatalogAfter({"CREATE TABLE t (a int)", "DROP TABLE t"}).Serialize());
  catalog.Put({"shop", "t"}, {});
  EXPECT_EQ(catalog.Find({"shop", "t"})->id, 2U);
}

TEST(MysqlCatalogTest, RefusesADamagedOne) {
  const std::string stored = CatalogAfter({"CREATE TABLE t (a char PRIMARY KEY)"}).Serialize();
  const std::pair<std::string_view, const char*> cases[] = {{R"("char")", R"("chart")"},
                                                            {R"("utf8mb4",true)", R"("dec8",true)"},
                                                            {R"("key":[1])", R"("key":[2])"},
                                                            {R"("lastId":1)", R"("lastId":-1)"},
                                                            {R"("known":true)", R"("known":[])"},
                                                            {",false]]", "]]"},
                                                            {"}]}", "}]"}};
  for (const auto& [from, to] : cases) {
    const std::string damaged = std::string(stored).replace(stored.find(from), from.size(), to);
    EXPECT_EQ(ReasonOf([&] { std::ignore = Catalog::Parse(damaged); }), "CheckpointDamaged") << to;
  }
}

}  // namespace
}  // namespace vastcdc::mysql
