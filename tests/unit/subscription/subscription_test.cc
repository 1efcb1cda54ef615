#include "worker/subscription/subscription.h"

#include "common/spec/names.h"
#include "tests/unit/support/testing.h"
#include "tests/unit/support/values.h"

namespace vastcdc {
namespace {

using enum TableRule::Mask;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SubscriptionTest : public testing::Test {
 protected:
  Route With(TableRule rule) {
    rule.match = TablePattern::Parse("public.*").value();
    pipeline_.tables.rules = {{.match = TablePattern::Parse("other.*").value(), .topic = "no"},
                              std::move(rule),
                              {.match = TablePattern::Parse("*.*").value(), .topic = "no"}};
    return subscription_.Plan(table_);
  }

  static std::vector<std::string> NamesOf(const Route& route) {
    std::vector<std::string> names;
    for (const Column& column : route.plan().schema->columns) names.push_back(column.name);
    return names;
  }

  std::vector<Value> Shown(Route& route, const std::vector<Value>& row) {
    const RowView after = route.Transform({.schema = &table_, .after = row}).after;
    return {after.begin(), after.end()};
  }

  const TableSchema table_{{"public", "users"},
                           {{"id", {TypeKind::kInt32}},
                            {"Name", {TypeKind::kText}},
                            {"mood", {.kind = TypeKind::kEnum, .labels = {"sad"}}}},
                           {0}};
  Pipeline pipeline_{.tables = {.mask_key = SecretRef()}, .kafka = {.topic = "{schema}.{table}"}};
  // The key of the first case in RFC 4231.
  Subscription subscription_{pipeline_, [](const SecretRef&) { return std::string(20, '\x0b'); }};
};

TEST_F(SubscriptionTest, OnlyTheFirstRuleThatFitsCounts) {
  const Route route = With({});
  EXPECT_EQ(*route.plan().schema, table_);
  EXPECT_EQ(route.plan().topic, "public.users");
  EXPECT_THAT(route.plan().identity, ElementsAre(0));
}

TEST_F(SubscriptionTest, RenamesReachTheTopic) {
  const Route route = With({.topic = "x.{schema}.{table}",
                            .new_name = {"shop", "Users"},
                            .new_column_names = {{"name", "id"}, {"id", "Name"}}});
  EXPECT_EQ(route.plan().topic, "x.shop.Users");
  EXPECT_THAT(NamesOf(route), ElementsAre("Name", "id", "mood"));
  EXPECT_EQ(route.plan().source_name, table_.name);
}

TEST_F(SubscriptionTest, ColumnsKeepTheTablesOrder) {
  Route route = With({.columns = {"mood", "NAME", "id"}, .drop_columns = {"name"}});
  EXPECT_THAT(NamesOf(route), ElementsAre("id", "mood"));
  EXPECT_THAT(Shown(route, {Text("1"), Text("x"), Text("sad")}),
              ElementsAre(Text("1"), Text("sad")));
}

TEST_F(SubscriptionTest, MasksReplaceValuesAndTypesButNotNulls) {
  Route route = With({.masks = {{"Name", kHash}, {"mood", kRedact}}});
  const Value hash = Text("b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(Shown(route, {Text("1"), Text("Hi There"), Text("sad")}),
                ElementsAre(Text("1"), hash, Text("***")));
  }
  const Value unchanged{Value::State::kUnchanged};
  EXPECT_THAT(Shown(route, {Text("1"), unchanged, {}}), ElementsAre(Text("1"), unchanged, Value()));
  EXPECT_THAT(route.plan().schema->columns[2].type.labels, IsEmpty());
}

TEST_F(SubscriptionTest, OnlyAKeyThatSurvivesIdentifiesARow) {
  EXPECT_FALSE(With({.masks = {{"Name", kHash}}}).hides_key());
  EXPECT_TRUE(With({.masks = {{"id", kHash}}}).hides_key());
  EXPECT_THAT(With({.masks = {{"id", kHash}}}).plan().identity, ElementsAre(0));
  EXPECT_THAT(With({.masks = {{"id", kRedact}}}).plan().identity, IsEmpty());
  EXPECT_THAT(With({.drop_columns = {"id"}}).plan().schema->key, IsEmpty());
  const Route rekeyed = With({.key = {"mood", "name"}});
  EXPECT_THAT(rekeyed.plan().schema->key, ElementsAre(2, 1));
  EXPECT_THAT(rekeyed.plan().identity, ElementsAre(0));
}

TEST_F(SubscriptionTest, MisshapenRowShowsNoValueIfAnyIsHidden) {
  const std::vector<Value> row{Text("private")};
  Route route = With({.drop_columns = {"Name"}});
  EXPECT_THAT(
      route.Transform({.schema = &table_, .after = row, .row_error = RowError::kShape}).after,
      IsEmpty());
}

TEST_F(SubscriptionTest, DeleteWithoutTheRulesKeyHasARowError) {
  pipeline_.tables.identity = IdentityPolicy::kKeyOnly;
  const Value absent{Value::State::kAbsent};
  const std::vector<Value> row{Text("1"), absent, absent};
  const Change change{Operation::kDelete, &table_, row};
  EXPECT_EQ(With({.key = {"id"}}).Transform(change).row_error, RowError::kNone);
  EXPECT_EQ(With({.key = {"mood"}}).Transform(change).row_error, RowError::kNoKey);
  EXPECT_EQ(With({.drop_columns = {"id"}}).Transform(change).row_error, RowError::kNoKey);
}

TEST_F(SubscriptionTest, RuleThatDoesNotFitIsRefused) {
  const std::vector<std::pair<TableRule, std::string>> cases{
      {{.key = {"nme"}}, "lacks, \"nme\""},
      {{.columns = {"nme"}}, "lacks"},
      {{.drop_columns = {"nme"}}, "lacks"},
      {{.masks = {{"nme", kRedact}}}, "lacks"},
      {{.new_column_names = {{"nme", "x"}}}, "lacks"},
      {{.new_column_names = {{"mood", "id"}}}, "two columns named \"id\""},
      {{.key = {"mood"}, .drop_columns = {"mood"}}, "drops a column of its own key"},
      {{.key = {"id", "ID"}}, "repeats"},
      {{.columns = {"id"}, .drop_columns = {"id"}}, "leaves no column"}};
  for (const auto& each : cases) {
    EXPECT_THAT(ErrorOf([&] { With(each.first); }),
                testing::AllOf(testing::StartsWith("RuleMismatch"), HasSubstr(each.second)));
  }
}

TEST_F(SubscriptionTest, ShortMaskKeyIsRefused) {
  EXPECT_THAT(
      ErrorOf([&] { return Subscription(pipeline_, [](const SecretRef&) { return "short"; }); }),
      HasSubstr("fewer than 16 bytes"));
}

TEST_F(SubscriptionTest, TablesMayShareATopicButNotAlsoAName) {
  With({.topic = "all"});
  EXPECT_TRUE(ShareTopicOnPurpose(pipeline_, {"public", "a"}, {"public", "b"}));
  With({.new_name = {.table = "merged"}});
  EXPECT_FALSE(ShareTopicOnPurpose(pipeline_, {"public", "a"}, {"public", "b"}));
}

TEST_F(SubscriptionTest, ARevisionLeavesTheOthersAsTheyWere) {
  TrackedTables tracked{.fingerprints = {{1, {}}, {2, {}}}};
  tracked.state = {.changes_only = {{1, 40}}, .snapshots = {{2, {.rows = 5}}}};
  const Subscription revised = subscription_.With(SharedTables(tracked));
  EXPECT_EQ(revised.ChangesOnlySince(1), 40U);
  EXPECT_EQ(revised.ChangesOnlySince(2), std::nullopt);
  EXPECT_EQ(revised.SnapshotOf(1), nullptr);
  EXPECT_THAT(revised.SnapshotOf(2), testing::Pointee(TableSnapshot{.rows = 5}));
  EXPECT_EQ(subscription_.SnapshotOf(2), nullptr);
}

TEST_F(SubscriptionTest, ARouteHashesOnAfterItsSubscriptionIsGone) {
  Route route = With({.masks = {{"Name", TableRule::Mask::kHash}}});
  pipeline_.tables.mask_key.reset();
  subscription_ = Subscription(pipeline_, {});
  EXPECT_THAT(Shown(route, {Text("1"), Text("Hi There"), {}})[1].text,
              testing::StartsWith("b0344c61d8db3853"));
}

}  // namespace
}  // namespace vastcdc
