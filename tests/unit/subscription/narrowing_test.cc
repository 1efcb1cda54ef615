#include "common/spec/manifest.h"
#include "common/spec/names.h"
#include "common/spec/repairs.h"
#include "tests/unit/support/testing.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {
namespace {

class NarrowingTest : public testing::Test {
 protected:
  void Parse(const std::string& top_rule, const std::string& subscriptions,
             const std::string& more = "") {
    pipeline_ = ParseManifest(R"(
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata: {name: shop}
spec:
  source: {host: db, database: shop, user: cdc}
  timeZone: Asia/Shanghai
  kafka: {brokers: ["kafka:9092"], topic: "all.{table}", partitions: 7, canal: {truncate: false, dynamicTopic: ".*"}}
  tables: {include: [s.*], maskKey: {env: KEY}, rules: [{match: s.t, )" +
                                  top_rule + "}]" + more + "}\n  subscriptions: " + subscriptions,
                              "p.yaml");
  }

  // With one subscription, which has that rule.
  Route With(const std::string& top_rule, const std::string& rule, const std::string& more = "") {
    Parse(top_rule, "[{name: a, tables: {rules: [{match: s.t, " + rule + "}]}}]", more);
    return RouteOf(pipeline_.subscriptions.at(0));
  }

  [[nodiscard]] Route RouteOf(const Pipeline& one) const {
    return Subscription(one, [](const SecretRef&) { return std::string(32, 'k'); }).Plan(table_);
  }

  // As name=value, or nothing if the row is withheld.
  [[nodiscard]] std::vector<std::string> Shown(Route route, const char* tenant = "2") const {
    const std::array<Value, 3> row{
        {{Value::State::kText, "1"}, {Value::State::kText, tenant}, {Value::State::kText, "555"}}};
    std::vector<std::string> shown;
    const std::optional<Change> left = route.filter().Narrow({.schema = &table_, .after = row});
    for (const Value& value : left ? route.Transform(*left).after : RowView()) {
      shown.push_back(
          fmt::format("{}={}", route.plan().schema->columns[shown.size()].name, value.text));
    }
    return shown;
  }

  const TableSchema table_{
      {"s", "t"},
      {{"id", {TypeKind::kInt32}}, {"tenant", {TypeKind::kInt32}}, {"phone", {TypeKind::kText}}},
      {0}};
  Pipeline pipeline_;
};

TEST_F(NarrowingTest, CannotUndoWhatTheTopLevelHides) {
  using testing::ElementsAre;
  EXPECT_THAT(Shown(With("dropColumns: [phone]", "columns: [id, phone]")), ElementsAre("id=1"));
  EXPECT_THAT(Shown(With("maskColumns: {phone: Redact}", "maskColumns: {phone: Hash}")),
              ElementsAre("id=1", "tenant=2", "phone=***"));
  EXPECT_FALSE(
      With("operations: [Insert]", "operations: [Insert, Delete]").Sends(Operation::kDelete));
  for (const char* tenant : {"1", "2", "3"}) {
    const std::vector<std::string> shown =
        Shown(With(R"(where: [{column: tenant, operator: Lt, values: ["3"]}])",
                   R"(where: [{column: tenant, operator: In, values: ["2", "3"]}])"),
              tenant);
    EXPECT_EQ(shown.empty(), tenant != std::string("2")) << tenant;
  }
}

TEST_F(NarrowingTest, RefusesAFilterThatItCannotOrMustNotApply) {
  using testing::HasSubstr;
  const std::string by_tenant = R"(where: [{column: tenant, operator: In, values: ["2"]}])";
  EXPECT_THAT(ErrorOf([&] { With("dropColumns: [tenant]", by_tenant); }),
              HasSubstr("which the top level hides"));
  EXPECT_THAT(ErrorOf([&] { With("topic: x", by_tenant, ", replicaIdentity: KeyOnly"); }),
              HasSubstr("old rows lack"));
  EXPECT_THAT(ErrorOf([&] { With("topic: x", "where: [{column: tenat, operator: NotNull}]"); }),
              HasSubstr("which the table lacks"));
  EXPECT_THAT(ErrorOf([&] { With("dropColumns: [phnoe]", "topic: x"); }),
              HasSubstr("names a column that it lacks"));
  EXPECT_THAT(Shown(With("topic: x", by_tenant + ", columns: [id]")), testing::ElementsAre("id=1"));
}

TEST_F(NarrowingTest, HashesDifferBetweenSubscriptions) {
  Parse("maskColumns: {phone: Hash}", "[{name: a}, {name: b}]");
  std::set<std::string> hashes;
  for (const Pipeline* one : SubscriptionsOf(pipeline_)) hashes.insert(Shown(RouteOf(*one)).at(2));
  EXPECT_EQ(hashes.size(), 3);
  EXPECT_FALSE(hashes.contains("phone=555"));
}

TEST_F(NarrowingTest, TakesOverTheTopLevelsFieldsButNoTopic) {
  Parse("topic: x, key: [tenant], rename: {table: u}, repair: []",
        "[{name: a}, {name: b, timeZone: UTC, kafka: {format: debezium, partitions: 1}}]");
  const Pipeline& a = pipeline_.subscriptions.at(0);
  EXPECT_EQ(RouteOf(a).plan().topic, "default.shop.a.s.u");
  EXPECT_EQ(RouteOf(a).plan().schema->key, std::vector<std::size_t>{1});
  EXPECT_TRUE(RepairsFor(a, table_.name).empty());
  EXPECT_EQ(std::tuple(a.time_zone, a.kafka.partitions, a.kafka.canal.truncate),
            std::tuple("Asia/Shanghai", 7, false));
  EXPECT_EQ(a.kafka.dead_letter_topic, "default.shop.a.dead-letters");
  const Pipeline& b = pipeline_.subscriptions.at(1);
  EXPECT_EQ(std::tuple(b.time_zone, b.kafka.partitions, b.kafka.debezium.prefix),
            std::tuple("UTC", 1, "default.shop.b"));
}

TEST_F(NarrowingTest, ManifestNamesTheFieldThatIsWrong) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"[{name: a}, {name: a}]", "spec.subscriptions[1].name: is taken"},
      {"[{name: default}]", "spec.subscriptions[0].name: is taken"},
      {"[{name: a, kafka: {debezium: {}}}]", "spec.subscriptions[0].kafka.debezium: has no effect"},
      {"[{name: a, tables: {rules: [{match: s.t, where: [{column: c, operator: Gt}]}]}}]",
       "spec.subscriptions[0].tables.rules[0].where[0].values: needs exactly one"},
      {"[]\n  defaultSubscription: false", "spec.defaultSubscription: leaves the pipeline"},
      {"[{name: acme}]\n  request: {id: x, action: Resync, subscription: acne}",
       "Did you mean \"acme\""},
      {"[]\n  request: {id: x, action: Resync, where: [{column: c, operator: IsNull}]}",
       "only for a Snapshot"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(ErrorOf([&] { Parse("topic: x", entry.first); }), testing::HasSubstr(entry.second));
  }
}

}  // namespace
}  // namespace vastcdc
