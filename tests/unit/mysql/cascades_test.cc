#include "worker/source/mysql/schema/cascades.h"

#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

// What a delete from the table leads to, and then an update of each referenced column. Tables whose
// names begin with _ are not selected. The signs stand for removed, added and changed rows.
std::string CascadesFrom(const std::string& parent, const std::vector<std::string>& ddl) {
  const Catalog catalog = Catalog::Parse(CatalogAfter(ddl).Serialize());
  const auto describe = [&](const CascadePlan::Repairs& repairs) {
    std::string text;
    for (const auto& [name, table] : catalog.tables()) {
      if (!repairs.contains(table->id)) continue;
      const Repair& repair = repairs.at(table->id);
      text += fmt::format(" {}{}{}{}", name.table, repair.removed ? "-" : "",
                          repair.added.empty() ? "" : "+", repair.changed.empty() ? "" : "~");
    }
    return text;
  };
  const CatalogTable* table = catalog.Find({"shop", parent});
  const CascadePlan plan =
      Cascades(catalog).PlanFor({"shop", parent}, table != nullptr ? &table->spec : nullptr);
  std::string text = "delete:" + describe(plan.on_delete);
  for (const CascadePlan::OnUpdate& update : plan.on_update) {
    text +=
        fmt::format(", {}:{}", update.columns.empty() ? "any" : std::to_string(update.columns[0]),
                    describe(update.repairs));
  }
  return text;
}

constexpr const char* kParentDdl = "CREATE TABLE p (v int, id int PRIMARY KEY)";

std::string ChildDdl(const std::string& name, const std::string& key) {
  return fmt::format("CREATE TABLE {} (id int PRIMARY KEY, r int, CONSTRAINT f FOREIGN KEY {})",
                     name, key);
}

TEST(MysqlCascadesTest, EachActionHasItsRepair) {
  const std::pair<const char*, const char*> cases[] = {
      {"(r) REFERENCES p (id)", "delete:"},
      {"(r) REFERENCES p (id) ON DELETE RESTRICT ON UPDATE NO ACTION", "delete:"},
      {"(r) REFERENCES p (id) ON DELETE CASCADE", "delete: c-"},
      {"i (r) REFERENCES shop.p (id) ON UPDATE CASCADE ON DELETE SET NULL", "delete: c~, 1: c~"},
      {"(id) REFERENCES p (ID) MATCH FULL ON UPDATE CASCADE", "delete:, 1: c-+"},
      {"(r) REFERENCES p ON UPDATE SET NULL", "delete:, any: c~"},
      {"(r) REFERENCES other.p (id) ON DELETE CASCADE", "delete:"}};
  for (const auto& [key, expected] : cases) {
    EXPECT_EQ(CascadesFrom("p", {kParentDdl, ChildDdl("c", key)}), expected) << key;
  }
}

TEST(MysqlCascadesTest, PassesThroughOtherTablesAndEndsInACycle) {
  EXPECT_EQ(CascadesFrom(
                "p", {kParentDdl,
                      ChildDdl("_m", "(r) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE"),
                      ChildDdl("a", "(r) REFERENCES _m (id) ON DELETE CASCADE ON UPDATE CASCADE"),
                      ChildDdl("b", "(r) REFERENCES _m (r) ON UPDATE CASCADE")}),
            "delete: a-, 1: b~");
  EXPECT_EQ(CascadesFrom("c", {ChildDdl("c", "(r) REFERENCES c (id) ON DELETE CASCADE")}),
            "delete: c-");
}

TEST(MysqlCascadesTest, FollowsDdlOnEitherTable) {
  const std::string child = ChildDdl("c", "(r) REFERENCES p (id) ON UPDATE CASCADE");
  EXPECT_EQ(
      CascadesFrom("q", {kParentDdl, child, "ALTER TABLE p CHANGE id v int FIRST, CHANGE v id int",
                         "RENAME TABLE p TO q"}),
      "delete:, 0: c~");
  EXPECT_EQ(CascadesFrom("p", {kParentDdl, child, "ALTER TABLE c DROP FOREIGN KEY F"}), "delete:");
}

}  // namespace
}  // namespace vastcdc::mysql
