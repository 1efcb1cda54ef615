#include "worker/schema/edit.h"

#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::schema {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The tables 1 and 2, named a and b, have been copied.
class EditTest : public testing::Test {
 protected:
  static constexpr TableId kFormer = 0xFFFFFFFF;
  using Schedule = std::map<TableId, std::string>;

  EditTest() {
    pipeline_.tables.selection.include = {TablePattern::Parse("s.*").value()};
    pipeline_.kafka.format = MessageFormat::kCanal;
    tracked_.definitions =
        Shared(TableDefinitions{{{1, {Share(Table(1, "a"))}}, {2, {Share(Table(2, "b"))}}}});
  }

  static TableSchema Table(TableId id, const char* name, Column second = NumberedColumn(2, "v")) {
    TableSchema table = KeyedTable({NumberedColumn(1, "id"), std::move(second)}, id);
    table.name.table = name;
    return table;
  }
  static SchemaPtr Share(const TableSchema& table) { return std::make_shared<TableSchema>(table); }

  // Returns the changes in words. What comes of them is the next edit's start.
  std::vector<std::string> Run(const std::function<void(Edit&)>& action) {
    const Subscription subscription(pipeline_, {});
    Edit edit(pipeline_, subscription, today_, tracked_, {1, 50});
    action(edit);
    outcome_ = std::move(edit).Finish();
    tracked_ = outcome_.tables;
    constexpr std::array kKinds{"create", "existing", "alter", "set aside", "drop"};
    std::vector<std::string> lines;
    for (const SchemaChange& change : outcome_.changes) {
      std::string& line = lines.emplace_back(kKinds.at(static_cast<std::size_t>(change.kind)));
      if (change.before) line += " " + change.before->plan.schema->name.table;
      if (change.after) line += " to " + change.after->plan.schema->name.table;
      if (change.was_set_aside) line += ", from aside";
      if (change.empties) line += ", emptied";
    }
    return lines;
  }

  std::vector<std::string> Define(const std::vector<TableSchema>& tables) {
    for (const TableSchema& table : tables) today_.tables[table.id] = {.name = table.name};
    return Run([&](Edit& edit) {
      for (const TableSchema& table : tables) edit.Define({Share(table)});
    });
  }

  std::vector<std::string> Drop(TableId id) {
    tracked_.fingerprints.erase(id);
    return Run([&](Edit& edit) { edit.Remove(id); });
  }

  [[nodiscard]] Schedule scheduled() const {
    Schedule schedule;
    for (const auto& [id, one] : tracked_.state.snapshots) {
      schedule[id] = one.is_resync() ? "resync" : "copy";
      if (tracked_.state.IsFormer(id)) schedule[id] = "delete " + definition(id).schema->name.table;
    }
    return schedule;
  }
  [[nodiscard]] const TableDefinition& definition(TableId id) const {
    return tracked_.definitions->tables.at(id);
  }
  [[nodiscard]] Repair repair(TableId id) const {
    return tracked_.state.snapshots.at(id).repair.value();
  }

  Pipeline pipeline_{.kafka = {.topic = "{table}"}};
  CapturedTables today_{.horizon = 40};
  TrackedTables tracked_{.fingerprints = {{1, {}}, {2, {}}}};
  Outcome outcome_;
};

TEST_F(EditTest, TheSameDefinitionCallsForNothing) {
  EXPECT_THAT(Define({Table(1, "a")}), IsEmpty());
  EXPECT_THAT(scheduled(), IsEmpty());
  EXPECT_THAT(outcome_.restarted, IsEmpty());
}

TEST_F(EditTest, AWiderColumnIsAnnouncedAndSendsNoRows) {
  EXPECT_THAT(Define({Table(1, "a", NumberedColumn(2, "v", {TypeKind::kInt64}))}),
              ElementsAre("alter a to a"));
  EXPECT_THAT(scheduled(), IsEmpty());
  EXPECT_THAT(outcome_.reshaped, ElementsAre(1));
  EXPECT_EQ(definition(1).schema->columns[1].type.kind, TypeKind::kInt64);
}

TEST_F(EditTest, ARenamedColumnIsRepairedAndItsOldNameRemembered) {
  EXPECT_THAT(Define({Table(1, "a", NumberedColumn(2, "w"))}), ElementsAre("alter a to a"));
  EXPECT_EQ(repair(1).changed, RowScope{.columns = {"w"}});
  EXPECT_THAT(definition(1).former_columns, ElementsAre("v"));
  Define({Table(1, "a", NumberedColumn(3, "v"))});
  EXPECT_EQ(repair(1).changed, RowScope::All());
  EXPECT_THAT(definition(1).former_columns, ElementsAre("w"));
}

TEST_F(EditTest, ARowsSchemaGetsItsNumbersAndItsPlaceInTheBatch) {
  today_.tables[1].definition = std::make_shared<TableDefinition>(
      TableDefinition{Share(Table(1, "a", NumberedColumn(2, "w")))});
  TableSchema shown = Table(1, "a", NumberedColumn(0, "w"));
  shown.columns[0].number = 0;
  ASSERT_THAT(Run([&](Edit& edit) { edit.Show(shown, 7); }), ElementsAre("alter a to a"));
  EXPECT_EQ(outcome_.changes[0].at, 7);
  EXPECT_EQ(*definition(1).schema, Table(1, "a", NumberedColumn(2, "w")));
}

TEST_F(EditTest, NoDefaultIsStoredWhileARuleHidesAColumn) {
  const Column column{"v", {TypeKind::kInt32}, false, "7", 2};
  Define({Table(1, "a", column)});
  EXPECT_EQ(definition(1).schema->columns[1].default_sql, "7");
  pipeline_.tables.rules = {{.match = TablePattern::Parse("s.a").value(), .drop_columns = {"v"}}};
  Define({Table(1, "a", column), Table(2, "b", column)});
  EXPECT_EQ(definition(1).schema->columns[1].default_sql, "");
  EXPECT_EQ(definition(2).schema->columns[1].default_sql, "") << "a copy of a can have it too";
}

TEST_F(EditTest, OnlyATableThatNobodyAskedForCountsAsCreated) {
  tracked_.fingerprints.insert({{3, {}}, {4, {}}});
  tracked_.state.snapshots = {{3, {.optional = true}}, {4, {}}};
  EXPECT_THAT(Define({Table(3, "c"), Table(4, "d")}), ElementsAre("create to c", "existing to d"));
}

TEST_F(EditTest, ADroppedTablesRowsAreDeletedUpToTheBoundary) {
  EXPECT_THAT(Drop(1), ElementsAre("drop a"));
  EXPECT_EQ(scheduled(), (Schedule{{kFormer, "delete a"}}));
  EXPECT_EQ(Position::Parse(repair(kFormer).former.value().boundary), (Position{1, 50, 0}));
  EXPECT_FALSE(tracked_.definitions->tables.contains(1));
  Drop(2);
  EXPECT_EQ(Position::Parse(repair(kFormer - 1).former.value().boundary), (Position{1, 50, 1}));
}

TEST_F(EditTest, AnArchiveKeepsThem) {
  pipeline_.snapshot.repair = {TableRule::Operation::kInsert, TableRule::Operation::kUpdate};
  EXPECT_THAT(Drop(1), ElementsAre("drop a"));
  EXPECT_THAT(scheduled(), IsEmpty());
}

TEST_F(EditTest, ATableThatTheUserExcludesKeepsItsTopicAsItIs) {
  pipeline_.tables.selection.exclude = {TablePattern::Parse("s.a").value()};
  EXPECT_THAT(Drop(1), IsEmpty());
  EXPECT_THAT(scheduled(), IsEmpty());
}

TEST_F(EditTest, ARecreatedTableWithTheSameKeyTakesOverTheOldRows) {
  tracked_.fingerprints = {{2, {}}, {3, {}}};
  EXPECT_THAT(Define({Table(3, "a")}), ElementsAre("drop a", "existing to a"));
  EXPECT_EQ(scheduled(), (Schedule{{3, "resync"}}));
  EXPECT_TRUE(repair(3).removed);
}

TEST_F(EditTest, WithAnotherKeyTheyAreDeletedUnderTheOldOne) {
  TableSchema rekeyed = Table(1, "a");
  rekeyed.key = {1};
  EXPECT_THAT(Define({rekeyed}), ElementsAre("alter a to a"));
  EXPECT_EQ(scheduled(), (Schedule{{1, "resync"}, {kFormer, "delete a"}}));
  EXPECT_THAT(definition(kFormer).schema->key, ElementsAre(0));
  EXPECT_EQ(repair(1).added, RowScope::All());
}

TEST_F(EditTest, ARenamedTableMovesItsRowsToTheNewTopic) {
  EXPECT_THAT(Define({Table(1, "c")}), ElementsAre("alter a to c"));
  EXPECT_EQ(scheduled(), (Schedule{{1, "copy"}, {kFormer, "delete a"}}));
}

TEST_F(EditTest, WithoutAKeyItIsResyncedSinceACopyCouldDoubleRows) {
  TableSchema keyless = Table(1, "c");
  keyless.key.clear();
  Define({keyless});
  EXPECT_EQ(scheduled(), (Schedule{{1, "resync"}, {kFormer, "delete a"}}));
}

TEST_F(EditTest, TwoTablesSwapTheirNamesByWayOfAThird) {
  EXPECT_THAT(Define({Table(1, "b"), Table(2, "a")}),
              ElementsAre("set aside a", "alter b to a", "alter a to b, from aside"));
  EXPECT_EQ(scheduled(), (Schedule{{1, "resync"}, {2, "resync"}}));
  EXPECT_EQ(tracked_.definitions->tables.size(), 2);
}

TEST_F(EditTest, ConsumersOfDdlDropTablesByThemselves) {
  pipeline_.kafka.canal.ddl = true;
  EXPECT_THAT(Drop(1), ElementsAre("drop a"));
  EXPECT_THAT(scheduled(), IsEmpty());
}

TEST_F(EditTest, ATableThatTheyCouldNotAlterIsEmptiedAndCopied) {
  pipeline_.kafka.canal.ddl = true;
  EXPECT_THAT(Define({Table(1, "a", NumberedColumn(2, "v", {TypeKind::kDate}))}),
              ElementsAre("alter a to a, emptied"));
  EXPECT_EQ(scheduled(), (Schedule{{1, "copy"}}));
}

TEST_F(EditTest, WithoutRepairsTheyTakeARenamedTablesRowsAlong) {
  pipeline_.kafka.canal.ddl = true;
  pipeline_.snapshot.repair.clear();
  EXPECT_THAT(Define({Table(1, "c")}), ElementsAre("alter a to c"));
  EXPECT_THAT(scheduled(), IsEmpty());
  EXPECT_THAT(tracked_.state.renamed, ElementsAre(1));
  Define({Table(1, "d", NumberedColumn(2, "v", {TypeKind::kDate}))});
  EXPECT_EQ(repair(1).changed, RowScope::All());
}

TEST_F(EditTest, ATableOfWhichOnlyTheKeyWasStoredIsRepairedIfItsColumnsDiffer) {
  const TableDefinitions stored = ParseDefinitions(Serialize(*tracked_.definitions, 0), "it");
  ASSERT_TRUE(stored.tables.at(1).key_only);
  const auto after_a_restart = [&](const TableSchema& table) {
    tracked_.definitions = Shared(stored);
    return Define({table});
  };
  EXPECT_THAT(after_a_restart(Table(1, "a")), IsEmpty());
  EXPECT_THAT(scheduled(), IsEmpty());
  EXPECT_THAT(after_a_restart(Table(1, "a", NumberedColumn(2, "w"))), ElementsAre("alter to a"));
  EXPECT_EQ(repair(1).changed, RowScope::All());
  EXPECT_THAT(after_a_restart(Table(2, "c")), ElementsAre("alter b to c"));
}

TEST_F(EditTest, TheLastColumnOfAWideTableIsRememberedToo) {
  TableSchema wide = Table(1, "a");
  for (int i = 3; i <= 200; ++i) wide.columns.push_back(NumberedColumn(i, fmt::format("c{}", i)));
  Define({wide});
  wide.columns.pop_back();
  Define({wide});
  EXPECT_THAT(scheduled(), IsEmpty());
  wide.columns.push_back(NumberedColumn(201, "c200"));
  Define({wide});
  EXPECT_EQ(repair(1).changed, RowScope::All());
}

}  // namespace
}  // namespace vastcdc::schema
