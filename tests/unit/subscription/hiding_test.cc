#include "worker/subscription/hiding.h"

#include <random>

#include "common/base/text.h"
#include "tests/unit/support/testing.h"
#include "worker/snapshot/plan.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {
namespace {

using Numbered = std::map<std::int32_t, std::string>;

TableRule RuleFor(const char* match, TableRule rule = {}) {
  rule.match = TablePattern::Parse(match).value();
  return rule;
}

TableRule Masking(const char* match, const char* column) {
  return RuleFor(match, {.masks = {{column, TableRule::Mask::kRedact}}});
}

// The table 1 is s.users, and the table 2, which has a phone too, was asked for with it.
class HidingTest : public testing::Test {
 protected:
  void Start(std::vector<TableRule> rules) {
    pipeline_.tables.rules = std::move(rules);
    catalog_ = {{1, {{"s", "users"}, {{1, "id"}, {2, "phone"}, {3, "note"}}}},
                {2, {{"s", "shops"}, {{1, "id"}, {2, "phone"}}}}};
    tracked_ = {.fingerprints = {{1, {}}, {2, {}}}};
    Poll();
  }

  void Poll(std::uint64_t delivered = 0) {
    CapturedTables captured{.read_by = {8}};
    for (const auto& [id, table] : catalog_) {
      captured.tables[id] = {table.name};
      captured.names[id] = std::make_shared<const TableNames>(table);
    }
    std::ignore = snapshot::FollowTables(tracked_, pipeline_, captured, {.offset = {delivered}});
    subscription_ = subscription_.With(SharedTables(tracked_));
  }

  // The values that are sent of a row whose values are its columns' numbers.
  std::string Sent(TableId id, const TableNames& version) {
    TableSchema schema{.name = version.name, .id = id};
    std::vector<std::string> texts;
    for (const auto& [number, name] : version.columns) {
      schema.columns.push_back({name, {TypeKind::kText}});
      texts.push_back(std::to_string(number));
    }
    std::vector<Value> row;
    row.reserve(texts.size());
    for (const std::string& text : texts) row.push_back({Value::State::kText, text});
    Route route = subscription_.Plan(schema);
    if (!route.Sends(Operation::kInsert)) return "left out";
    std::vector<std::string> shown;
    for (const Value& value : route.Transform({.after = row}).after) shown.emplace_back(value.text);
    return Join(shown, " ");
  }

  std::string Sent(TableId id) { return Sent(id, catalog_.at(id)); }
  std::string SentAs(Numbered columns) { return Sent(1, {{"s", "users"}, std::move(columns)}); }

  Pipeline pipeline_{.kafka = {.topic = "{schema}.{table}"}};
  Subscription subscription_{pipeline_, {}};
  std::map<TableId, TableNames> catalog_;
  TrackedTables tracked_;
};

TEST_F(HidingTest, ASwapByRenameShowsNeitherTable) {
  Start({Masking("s.users", "phone")});
  const TableNames copy = catalog_[3] = {{"s", "users_new"}, catalog_[1].columns};
  EXPECT_EQ(Sent(3), "left out") << "before any poll";
  Poll();
  EXPECT_EQ(Sent(3), "left out");
  EXPECT_FALSE(tracked_.knows(3));
  catalog_[1].name.table = "users_old";
  catalog_[3].name.table = "users";
  Poll();
  EXPECT_EQ(Sent(1), "1 *** 3");
  EXPECT_EQ(Sent(3), "1 *** 3");
  EXPECT_TRUE(tracked_.state.snapshots.contains(3));
  EXPECT_EQ(Sent(2), "1 2");
}

TEST_F(HidingTest, HistoriesGoWithTheirNamesToAnotherServer) {
  Start({Masking("s.users", "phone")});
  catalog_[1] = {{"s", "customers"}, {{1, "id"}, {2, "mobile"}, {3, "note"}}};
  catalog_[3] = {{"s", "users_new"}, {{1, "id"}, {2, "phone"}}};
  Poll();
  catalog_ = {{7, {{"s", "customers"}, {{1, "note"}, {2, "id"}, {3, "mobile"}}}}, {8, catalog_[3]}};
  CapturedTables captured;
  for (const auto& [id, table] : catalog_) captured.names[id] = std::make_shared<TableNames>(table);
  tracked_ = {.fingerprints = {{7, {}}}, .names = CarryNames(tracked_.names, captured)};
  Poll();
  EXPECT_EQ(Sent(7), "1 2 ***");
  EXPECT_EQ(Sent(8), "left out");
}

TEST_F(HidingTest, ALaterTableNeedsARuleThatSetsItApart) {
  const TableRule all = RuleFor("s.*", {.drop_columns = {"id"}});
  Start({Masking("s.users", "phone"), RuleFor("s.open_*"), Masking("s.cards", "pin"), all});
  const Numbered columns = catalog_[1].columns;
  catalog_[3] = {{"s", "copy"}, columns};
  catalog_[4] = {{"s", "open_1"}, columns};
  catalog_[5] = {{"s", "plain"}, {{1, "id"}, {2, "note"}}};
  catalog_[6] = {{"s", "cards"}, {{1, "id"}, {2, "code"}}};
  Poll();
  EXPECT_EQ(Sent(3), "left out");
  EXPECT_EQ(Sent(4), "1 2 3");
  EXPECT_EQ(Sent(5), "2");
  EXPECT_EQ(Sent(6), "left out") << "its code may be the pin";
  catalog_[3].columns[2] = "harmless";
  catalog_[6].columns[2] = "pin";
  Poll();
  EXPECT_EQ(Sent(3), "left out");
  EXPECT_EQ(Sent(6), "1 ***");
  pipeline_.tables.rules.insert(pipeline_.tables.rules.begin(), RuleFor("s.copy"));
  Poll();
  EXPECT_EQ(Sent(3), "1 2 3");
}

TEST_F(HidingTest, DroppedTablesKeepTheirTreatmentUntilTheStreamHasPassedThem) {
  Start({Masking("s.users", "phone")});
  catalog_[1].name.table = "old";
  Poll();
  const auto before = std::exchange(catalog_, {});
  Poll();
  Poll();
  EXPECT_EQ(Sent(1, before.at(1)), "1 *** 3");
  EXPECT_EQ(Sent(2, before.at(2)), "1 2");
  Poll(8);
  EXPECT_THAT(tracked_.names, testing::IsEmpty());
}

TEST_F(HidingTest, AColumnIsMaskedUnderEachNameWhicheverTheRuleUses) {
  Start({Masking("s.users", "phone")});
  EXPECT_EQ(SentAs({{1, "id"}, {2, "tel"}, {3, "note"}}), "1 *** 3") << "before any poll";
  EXPECT_EQ(SentAs({{1, "id"}, {2, "note"}, {3, "phone"}}), "1 *** ***") << "exchanged unseen";
  catalog_[1].columns[2] = "tel";
  Poll();
  for (const char* name : {"phone", "tel"}) {
    pipeline_.tables.rules = {Masking("s.users", name)};
    for (const char* sent_as : {"phone", "between", "tel"}) {
      EXPECT_EQ(SentAs({{1, "id"}, {2, sent_as}, {3, "note"}}), "1 *** 3") << name << sent_as;
    }
  }
  pipeline_.tables.rules = {Masking("s.users", "note")};
  EXPECT_EQ(Sent(1), "1 2 ***");
}

TEST_F(HidingTest, DroppingAndAddingColumnsHidesNoOtherAndStopsNothing) {
  Start({Masking("s.users", "phone")});
  catalog_[1].columns = {{1, "id"}, {3, "note"}, {4, "added"}};
  Poll();
  EXPECT_EQ(Sent(1), "1 3 4");
  pipeline_.tables.rules = {Masking("s.users", "fone")};
  EXPECT_EQ(ReasonOf([&] { Sent(1); }), "RuleMismatch");
}

TEST_F(HidingTest, AListOfColumnsFollowsItsOwnAndTakesInNoOther) {
  Start({RuleFor("s.users", {.columns = {"id", "note"}})});
  catalog_[1].columns[3] = "remark";
  catalog_[3] = {{"s", "copy"}, {{1, "phone"}}};
  Poll();
  EXPECT_EQ(Sent(1), "1 3");
  EXPECT_EQ(Sent(3), "left out");
  catalog_[1].columns = {{1, "id"}, {2, "note"}};
  Poll();
  EXPECT_EQ(Sent(1), "1");
}

TEST_F(HidingTest, NoSeriesOfRenamesDropsAndPollsShowsTheColumn) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Start({Masking("s.users", "phone")});
    std::mt19937 random(seed);
    Numbered& columns = catalog_[1].columns;
    std::vector<Numbered> versions;
    for (int step = 4; step < 16; ++step) {
      const auto column = std::next(columns.begin(), static_cast<int>(random() % columns.size()));
      const std::string name = "c" + std::to_string(step);
      const unsigned action = random() % 4;
      if (action == 0) columns[step] = name;
      if (action == 1 && column->first != 2) columns.erase(column);
      if (action == 2) column->second = name;
      if (action == 3) std::swap(column->second, columns[2]);
      versions.push_back(columns);
      if (action == 3 || random() % 3 == 0) Poll();
      for (const Numbered& version : versions) {
        ASSERT_FALSE(Contains(" " + SentAs(version) + " ", " 2 ")) << seed << " " << step;
      }
    }
  }
}

}  // namespace
}  // namespace vastcdc
