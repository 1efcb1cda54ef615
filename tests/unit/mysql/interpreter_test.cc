#include "worker/source/mysql/schema/interpreter.h"

#include "common/base/text.h"
#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

class MysqlInterpreterTest : public testing::Test {
 protected:
  // Each begins with the same tables. Returns those that are then streamed, with the number of each
  // column, and a star for those of the key.
  std::string After(std::string_view sql, Dialect dialect = {}) {
    catalog = start;
    effects = {};
    Interpret({sql, "shop", "latin1", dialect}, ShopPipeline().tables, catalog, effects);
    std::vector<std::string> tables;
    for (const auto& [name, table] : catalog.tables()) {
      if (!table->streamed()) continue;
      tables.push_back(fmt::format("{}({})", name.table, table->known ? Columns(*table) : "?"));
    }
    return Join(tables, " ");
  }

  static std::string Columns(const CatalogTable& table) {
    std::vector<std::string> texts;
    for (const auto& column : table.definition->schema->columns) {
      const bool is_key = std::ranges::count(table.spec.key, column.number) > 0;
      const std::string& charset = table.spec.columns[texts.size()].charset;
      texts.push_back(fmt::format("{}{} {} {}{}", column.number, is_key ? "*" : "", column.name,
                                  column.type.declared,
                                  charset.empty() || charset == "utf8mb4" ? "" : " " + charset));
    }
    return Join(texts, ", ");
  }

  static constexpr const char* kUnchanged = "t(1* a int, 2 b text)";
  const Catalog start = CatalogAfter({"CREATE TABLE t (a int PRIMARY KEY, b text)",
                                      "CREATE TABLE _t_gho (c int, b text, a int PRIMARY KEY)"});
  Catalog catalog;
  Effects effects;
};

TEST_F(MysqlInterpreterTest, AppliesTheClausesOfAnAlterAtOnce) {
  const std::pair<const char*, const char*> cases[] = {
      {"ADD c int FIRST, ADD d int AFTER c", "t(3 c int, 4 d int, 1* a int, 2 b text)"},
      {"ADD (c date, d time(3))", "t(1* a int, 2 b text, 3 c date, 4 d time(3))"},
      {"CHANGE a b int, CHANGE b a text", "t(1* b int, 2 a text)"},
      {"RENAME COLUMN B TO `x``y`", "t(1* a int, 2 x`y text)"},
      {"MODIFY a bigint AFTER b", "t(2 b text, 1* a bigint)"},
      {"DROP b, ADD b int", "t(1* a int, 3 b int)"},
      {"DROP PRIMARY KEY, ADD CONSTRAINT k PRIMARY KEY (b(5) DESC)", "t(1 a int, 2* b text)"},
      {"DROP a", "t(2 b text)"},
      {"ADD c text, CHARSET gbk", "t(1* a int, 2 b text, 3 c text gbk)"},
      {"CONVERT TO CHARACTER SET utf8 COLLATE utf8_bin", "t(1* a int, 2 b text utf8mb3)"},
      {"ADD IF NOT EXISTS a text, DROP IF EXISTS z", kUnchanged},
      {"ADD INDEX ((a + 1)), COMMENT 'DROP b', ALGORITHM = INPLACE", kUnchanged},
      {"/* DROP a, */ # DROP a,\n -- DROP a,\n /*!50100 DROP b */", "t(1* a int)"},
      {"DROP b, RENAME TO shop.u", "u(1* a int)"}};
  for (const auto& [clauses, tables] : cases) {
    EXPECT_EQ(After(fmt::format("ALTER TABLE t {}", clauses)), tables) << clauses;
  }
}

TEST_F(MysqlInterpreterTest, GivesEachSpellingTheServersType) {
  const std::pair<const char*, const char*> cases[] = {
      {"BOOL", "tinyint(1)"},
      {"SERIAL", "bigint unsigned"},
      {"INTEGER(5) ZEROFILL", "int(5) unsigned zerofill"},
      {"FLOAT(25)", "double"},
      {"NUMERIC(5, 2) DEFAULT -.5", "decimal(5,2)"},
      {"NATIONAL CHARACTER VARYING(3)", "varchar(3) utf8mb3"},
      {"VARCHAR(3) CHARACTER SET binary", "varbinary(3)"},
      {"CHAR(3) BINARY COLLATE gbk_bin", "char(3) gbk"},
      {"BLOB(70000)", "mediumblob"},
      {R"-(ENUM('a''b ', "c,)", 'd\'') DEFAULT _utf8mb4'c,)')-", "enum('a''b','c,)','d''')"},
      {"INT AS (CAST(a AS UNSIGNED)) STORED COMMENT 'unsigned'", "int"}};
  for (const auto& [spelling, type] : cases) {
    EXPECT_EQ(After(fmt::format("ALTER TABLE t MODIFY b {}, DROP a", spelling)),
              fmt::format("t(2 b {})", type));
  }
}

TEST_F(MysqlInterpreterTest, NotEveryDefaultHasAValue) {
  for (const char* attribute :
       {"COLUMN_FORMAT DEFAULT", "STORAGE DEFAULT", "REFERENCES p (id) ON DELETE SET DEFAULT"}) {
    EXPECT_EQ(After(fmt::format("ALTER TABLE t MODIFY b int {}, DROP a", attribute)), "t(2 b int)");
  }
}

TEST_F(MysqlInterpreterTest, ReadsAStatementInItsSessionsDialect) {
  EXPECT_EQ(After(R"(ALTER TABLE T CHANGE b "c\" real, DROP a)", {1U | 4U, false, true}),
            R"(t(2 c\ float))");
  EXPECT_EQ(After(R"(ALTER TABLE t COMMENT '\', DROP b)", {1U << 20U}), "t(1* a int)");
  const char* sql = "SET STATEMENT x = 1 FOR ALTER TABLE t MODIFY b json /*M!100100 , DROP a */";
  EXPECT_EQ(After(sql), "t(1* a int, 2 b json)");
  EXPECT_EQ(After(sql, {.is_mariadb = true}), "t(2 b longtext)");
}

TEST_F(MysqlInterpreterTest, FollowsTablesThatComeAndGo) {
  const std::pair<const char*, const char*> cases[] = {
      {"CREATE TABLE u LIKE t", "t(1* a int, 2 b text) u(1* a int, 2 b text)"},
      {"CREATE TABLE IF NOT EXISTS t (z int)", kUnchanged},
      {"CREATE OR REPLACE TABLE t (z int)", "t(1 z int)"},
      {"CREATE TEMPORARY TABLE t (z int)", kUnchanged},
      {"DROP TEMPORARY TABLE t", kUnchanged},
      {"DROP TABLE other.t", kUnchanged},
      {"DROP TABLE IF EXISTS z, `t` /* generated by server */", ""},
      {"DROP DATABASE shop", ""},
      {"RENAME TABLE t TO other.t", ""},
      {"RENAME TABLE t TO _t_del, _t_gho TO t", "t(3 c int, 2 b text, 1* a int)"},
      {"RENAME TABLE other.u TO u", "t(1* a int, 2 b text) u(?)"}};
  for (const auto& [sql, tables] : cases) EXPECT_EQ(After(sql), tables) << sql;
}

TEST_F(MysqlInterpreterTest, WhatItDoesNotUnderstandLeavesTheTableUnknown) {
  for (const char* clauses :
       {"ADD c whatever", "DROP z", "ADD b int", "ADD c int AFTER z", "ADD SYSTEM VERSIONING",
        "ADD c text CHARSET dec8", "DROP a, DROP b"}) {
    EXPECT_EQ(After(fmt::format("ALTER TABLE t {}", clauses)), "t(?)") << clauses;
    EXPECT_EQ(effects.repairs.at(1).trigger, Repair::Trigger::kLoss);
  }
}

TEST_F(MysqlInterpreterTest, AsksForARepairOnlyIfRowsMayHaveChanged) {
  const std::pair<const char*, bool> cases[] = {{"ADD c int", false},
                                                {"ADD UNIQUE (a)", false},
                                                {"ALTER a SET DEFAULT 1", false},
                                                {"ADD c int DEFAULT 1", true},
                                                {"MODIFY b text NOT NULL", true},
                                                {"MODIFY b tinytext", true},
                                                {"DROP PARTITION p0, p1", true},
                                                {"TRUNCATE PARTITION ALL", true},
                                                {"EXCHANGE PARTITION p WITH TABLE z", true}};
  for (const auto& [clauses, is_repaired] : cases) {
    EXPECT_THAT(After(fmt::format("ALTER TABLE t {}", clauses)), testing::StartsWith("t(1* a"));
    EXPECT_EQ(effects.repairs.contains(1), is_repaired) << clauses;
  }
}

TEST_F(MysqlInterpreterTest, AnyPartOfAStatementLeavesACatalogThatCanBeStored) {
  constexpr std::string_view kSql =
      "ALTER TABLE t ADD 列 set('é\\'') DEFAULT (1) /*!8 FIRST*/, ADD KEY k (列, (a)), RENAME `u`";
  for (std::size_t size = 0; size <= kSql.size(); ++size) {
    After(kSql.substr(0, size));
    const std::string stored = catalog.Serialize();
    ASSERT_EQ(Catalog::Parse(stored).Serialize(), stored);
  }
}

}  // namespace
}  // namespace vastcdc::mysql
