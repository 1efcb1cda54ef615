#include "worker/format/ddl/statements.h"

#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_ddl.h"

namespace vastcdc::ddl {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using enum TypeKind;
using Kind = SchemaChange::Kind;

constexpr const char* kCharset = " DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin";

SchemaChange::Version VersionOf(const TableSchema& table, std::vector<TableIndex> indexes = {}) {
  return {{std::make_shared<TableSchema>(table), "topic", table.key, table.name},
          std::move(indexes)};
}

SchemaChange::Version WithId(std::vector<Column> others, std::vector<TableIndex> indexes = {}) {
  others.insert(others.begin(), NumberedColumn(1, "id"));
  return VersionOf(KeyedTable(std::move(others)), std::move(indexes));
}

SchemaChange::Version Named(TableName name) {
  return VersionOf({std::move(name), {NumberedColumn(1, "id")}, {0}, 7});
}

// Each after Canal's word for it.
std::vector<std::string> Sql(const SchemaChange& change) {
  std::vector<std::string> lines;
  for (const DdlStatement& statement : StatementsOf(change, {}, TimeZone("UTC"))) {
    lines.push_back(fmt::format("{}: {}", CanalTypeOf(statement.type).name, statement.sql));
  }
  return lines;
}

TEST(DdlStatementsTest, CreatesATableWithItsKeyAndTheIndexesThatConsumersCanHave) {
  const auto table = WithId({NumberedColumn(2, "v", {kText}), NumberedColumn(3, "j", {kJson})},
                            {{"by_v", {2, 1}}, {"hidden", {9}}, {"by_json", {3}}});
  const std::string rest = std::string(
                               "`t` (`id` int NOT NULL, `v` longtext NULL, `j` json NULL, PRIMARY "
                               "KEY (`id`), KEY `by_v` (`v`(380), `id`))") +
                           kCharset;
  EXPECT_THAT(Sql({.kind = Kind::kCreate, .after = table}),
              ElementsAre("CREATE: CREATE TABLE " + rest));
  EXPECT_THAT(Sql({.kind = Kind::kExisting, .after = table}),
              ElementsAre("CREATE: CREATE TABLE IF NOT EXISTS " + rest));
}

TEST(DdlStatementsTest, TextThatHasNoRoomInMysqlsRowIsStoredOutsideIt) {
  std::vector<Column> columns;
  for (int i = 2; i <= 18; ++i) {
    columns.push_back(NumberedColumn(i, fmt::format("c{}", i), {kVarchar, 1000}));
  }
  EXPECT_THAT(Sql({.kind = Kind::kCreate, .after = WithId(columns)}),
              ElementsAre(testing::HasSubstr("`c17` varchar(1000) NULL, `c18` longtext NULL")));
}

TEST(DdlStatementsTest, QuotesOddNamesAndLabels) {
  const ColumnType labels{.kind = kEnum, .labels = {"it's", "a\\b"}};
  const auto table =
      VersionOf({{"s", "a`; b"}, {NumberedColumn(1, "列 `x`", labels)}}, {{"`", {1}}});
  EXPECT_THAT(
      Sql({.kind = Kind::kCreate, .after = table}),
      ElementsAre(
          std::string(R"(CREATE: CREATE TABLE `a``; b` (`列 ``x``` enum('it''s','a\\b') NULL, )") +
          "KEY ```` (`列 ``x```))" + kCharset));
  EXPECT_THAT(Sql({.kind = Kind::kDrop, .before = table}),
              ElementsAre("ERASE: DROP TABLE `a``; b`"));
}

TEST(DdlStatementsTest, UsesTypesThatHoldEveryValue) {
  const auto wide =
      WithId({NumberedColumn(2, "a", {kTimestamp}), NumberedColumn(3, "b", {kVarchar, 4001}),
              NumberedColumn(4, "c", {kDecimal, {}, 100, 40})});
  EXPECT_THAT(Sql({.before = WithId({}), .after = wide}),
              ElementsAre("ALTER: ALTER TABLE `t` ADD COLUMN `a` datetime(6) NULL, ADD COLUMN `b` "
                          "longtext NULL, ADD COLUMN `c` decimal(65,30) NULL"));
}

TEST(DdlStatementsTest, TellsColumnsApartByTheirNumbers) {
  const auto before =
      WithId({NumberedColumn(2, "a"), NumberedColumn(3, "b"), NumberedColumn(4, "c")});
  const auto after =
      WithId({NumberedColumn(3, "a"), NumberedColumn(4, "c", {kInt64}), NumberedColumn(5, "b")});
  EXPECT_THAT(Sql({.before = before, .after = after}),
              ElementsAre("ALTER: ALTER TABLE `t` DROP COLUMN `a`, CHANGE COLUMN `b` `a` int NULL, "
                          "MODIFY COLUMN `c` bigint NULL, ADD COLUMN `b` int NULL"));
  EXPECT_THAT(Sql({.before = before, .after = before}), IsEmpty());
  EXPECT_THAT(Sql({.after = after}), IsEmpty());
}

TEST(DdlStatementsTest, GivesADefaultOnlyIfTheOldRowsHaveThatConstant) {
  const auto added = [](ColumnType type, const char* sql, std::set<std::int32_t> filled = {2}) {
    const auto after = WithId({{"v", std::move(type), false, sql, 2}});
    const std::string line =
        Sql({.before = WithId({}), .after = after, .filled = std::move(filled)}).at(0);
    return line.substr(line.find("NULL"));
  };
  EXPECT_EQ(added({kInt32}, "7"), "NULL DEFAULT '7'");
  EXPECT_EQ(added({kBoolean}, "true"), "NULL DEFAULT '1'");
  EXPECT_EQ(added({kText}, "'it''s'::text"), "NULL DEFAULT ('it''s')");
  EXPECT_EQ(added({kVarchar, 9}, R"('\'::character varying)"), "NULL DEFAULT _utf8mb4 X'5c'");
  EXPECT_EQ(added({kInt32}, "nextval('s'::regclass)"), "NULL");
  EXPECT_EQ(added({kInt32}, "7", {}), "NULL");
}

TEST(DdlStatementsTest, KeepsTheValuesOfARenamedLabelByWayOfTheirNumbers) {
  const auto with = [](const char* label) {
    return WithId({NumberedColumn(2, "v", {.kind = kEnum, .labels = {label}})});
  };
  EXPECT_THAT(Sql({.before = with("a"), .after = with("b")}),
              ElementsAre("ALTER: ALTER TABLE `t` MODIFY COLUMN `v` bigint unsigned",
                          "ALTER: ALTER TABLE `t` MODIFY COLUMN `v` enum('b') NULL"));
}

TEST(DdlStatementsTest, EmptiesATableBeforeItGetsAnotherKeyAndIndexes) {
  const auto before = WithId({NumberedColumn(2, "v")}, {{"old", {2}}, {"kept", {1}}});
  auto after = WithId({NumberedColumn(2, "v")}, {{"kept", {1}}, {"new", {2, 1}}});
  after.plan.identity = {0, 1};
  EXPECT_THAT(Sql({.before = before, .after = after, .empties = true}),
              ElementsAre("DINDEX: DROP INDEX `old` ON `t`", "TRUNCATE: TRUNCATE TABLE `t`",
                          "ALTER: ALTER TABLE `t` DROP PRIMARY KEY, MODIFY COLUMN `v` int NOT "
                          "NULL, ADD PRIMARY KEY (`id`, `v`)",
                          "CINDEX: CREATE INDEX `new` ON `t` (`v`, `id`)"));
}

TEST(DdlStatementsTest, RenamesWithinASchemaAcrossSchemasAndByWayOfASpareName) {
  const auto first = Named({"s", "a"});
  EXPECT_THAT(Sql({.before = first, .after = Named({"s", "b"})}),
              ElementsAre("RENAME: RENAME TABLE `a` TO `b`"));
  EXPECT_THAT(Sql({.before = first, .after = Named({"z", "a"})}),
              ElementsAre("RENAME: RENAME TABLE `s`.`a` TO `z`.`a`"));
  EXPECT_THAT(Sql({.kind = Kind::kSetAside, .before = first}),
              ElementsAre("RENAME: RENAME TABLE `a` TO `vastcdc_swap_7`"));
  EXPECT_THAT(Sql({.before = first, .after = Named({"s", "b"}), .was_set_aside = true}),
              ElementsAre("RENAME: RENAME TABLE `vastcdc_swap_7` TO `b`"));
}

}  // namespace
}  // namespace vastcdc::ddl
