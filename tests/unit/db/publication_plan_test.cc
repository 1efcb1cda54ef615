#include "common/db/postgres/admin/publication_plan.h"

#include "common/base/text.h"
#include "common/db/postgres/admin/new_tables.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Kind = ColumnFacts::Kind;

enum class Logs { kWholeRows, kKey, kNothing };

class PublicationPlanTest : public ::testing::Test {
 protected:
  PublicationPlanTest() {
    pipeline_.source = {.database = "shop", .publication = {"pub", true}};
    pipeline_.tables = {.selection = {{Pattern("public.*")}, {}}, .include_new = true};
    pipeline_.kafka.topic = "{schema}.{table}";
    catalog_.tables.reserve(10);  // Keeps the references that Add returns.
  }

  static TablePattern Pattern(const char* text) { return TablePattern::Parse(text).value(); }

  TableFacts& Add(const std::string& name, Logs logs = Logs::kWholeRows) {
    return catalog_.tables.emplace_back(
        TableFacts{.oid = static_cast<Oid>(catalog_.tables.size() + 1),
                   .name = {"public", name},
                   .full_identity = logs == Logs::kWholeRows,
                   .key_identity = logs == Logs::kKey,
                   .has_primary_key = logs != Logs::kNothing});
  }

  TableFacts& AddPartition(TableFacts& parent, const std::string& name,
                           Logs logs = Logs::kWholeRows) {
    parent.partitioned = true;
    TableFacts& partition = Add(name, logs);
    partition.parent = parent.oid;
    return partition;
  }

  // From here on, the pipeline has been running with the tables added so far.
  void Running() {
    accepted_ = pipeline_.tables.selection;
    catalog_.publication = {.name = "pub", .all_operations = true, .via_root = true};
    for (const TableFacts& table : catalog_.tables) {
      if (table.parent == 0) catalog_.publication->members.insert(table.oid);
    }
  }

  PublicationFacts& AddOther() {
    return catalog_.other_publications.emplace_back(
        PublicationFacts{.name = "other", .all_operations = true});
  }

  // With the key `id`.
  static void AddGenerated(TableFacts& table, Kind kind, bool in_key = false) {
    table.columns = {{"id", Kind::kOrdinary, true, true}, {"g", kind, in_key, in_key}};
  }

  void UsePostgres18() { catalog_.server.features.insert("pg_publication.pubgencols"); }

  // The steps in order, or the error.
  std::string Plan() {
    PublicationPlan plan;
    std::string error = ErrorOf([&] { plan = PlanPublication(pipeline_, catalog_, accepted_); });
    if (error != "no error") return error;
    warnings_ = plan.warnings;
    std::vector<std::string> steps = plan.amendments;
    for (const TableName& name : plan.remove) steps.push_back("remove " + name.table);
    for (const TableStep& step : plan.capture) {
      for (const TableName& name : step.set_full) steps.push_back("full " + name.table);
      steps.push_back((!step.add ? "keep " : step.asked_for ? "add " : "try ") + step.name.table);
    }
    return Join(steps, ", ");
  }

  Pipeline pipeline_;
  Catalog catalog_{
      .server = {.features = {"pg_publication.pubviaroot", "pg_publication.pubtruncate"}}};
  std::optional<TableSelection> accepted_;
  std::vector<std::string> warnings_;
};

TEST_F(PublicationPlanTest, AddsWhatIsSelectedAndThenChangesNothing) {
  Add("a");
  Add("b");
  EXPECT_EQ(Plan(), "add a, add b");
  Running();
  EXPECT_EQ(Plan(), "keep a, keep b");
  EXPECT_TRUE(warnings_.empty());
}

TEST_F(PublicationPlanTest, FollowsEditsOfTheSelection) {
  Add("a");
  Add("b");
  Running();
  pipeline_.tables.include_new = false;
  pipeline_.tables.selection.exclude = {Pattern("*.b")};
  EXPECT_EQ(Plan(), "remove b, keep a");
  accepted_ = pipeline_.tables.selection;
  catalog_.publication->members.erase(2);
  pipeline_.tables.selection.exclude.clear();
  EXPECT_EQ(Plan(), "keep a, add b");
}

TEST_F(PublicationPlanTest, NewPatternMustMatchButAnOldOneMayLoseItsTables) {
  Add("users");
  pipeline_.tables.selection.include = {Pattern("public.user")};
  EXPECT_THAT(Plan(), StartsWith("NoTableMatches: no table of database shop matches public.user. "
                                 "Did you mean public.users?"));
  accepted_ = pipeline_.tables.selection;
  EXPECT_EQ(Plan(), "");
}

TEST_F(PublicationPlanTest, EachIdentityPolicy) {
  Add("Keyed", Logs::kKey);
  Add("whole");
  EXPECT_THAT(Plan(), AllOf(StartsWith("TableRefused"),
                            HasSubstr(R"(ALTER TABLE "public"."Keyed" REPLICA IDENTITY FULL;)")));
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  EXPECT_EQ(Plan(), "full Keyed, add Keyed, add whole");
  pipeline_.tables.identity = IdentityPolicy::kKeyOnly;
  EXPECT_EQ(Plan(), "add Keyed, add whole");
}

TEST_F(PublicationPlanTest, NeverPublishesATableWhoseUpdatesWouldThenFail) {
  Add("keyless", Logs::kNothing);
  pipeline_.tables.identity = IdentityPolicy::kKeyOnly;
  EXPECT_THAT(Plan(), StartsWith("TableRefused: public.keyless does not log its old rows"));
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  EXPECT_EQ(Plan(), "full keyless, add keyless");
}

TEST_F(PublicationPlanTest, NamesEveryRefusedTableAtOnce) {
  Add("a").obstacle = "is unlogged";
  Add("b", Logs::kKey);
  EXPECT_THAT(Plan(), HasSubstr("public.a is unlogged.\npublic.b does not log"));
}

TEST_F(PublicationPlanTest, NewTableStallsNothing) {
  Add("a");
  Running();
  Add("fit");
  Add("unfit", Logs::kKey);
  EXPECT_EQ(Plan(), "keep a, try fit");
  EXPECT_THAT(warnings_, ElementsAre(StartsWith("public.unfit is left out: it does not log")));
  pipeline_.tables.include_new = false;
  EXPECT_EQ(Plan(), "keep a");
  EXPECT_THAT(warnings_,
              AllOf(::testing::SizeIs(2), ::testing::Each(HasSubstr("onNew is Report"))));
}

TEST_F(PublicationPlanTest, MemberIsRemovedOnlyOnceItMakesUpdatesFail) {
  Add("keyed", Logs::kKey);
  Add("keyless", Logs::kNothing);
  Running();
  EXPECT_EQ(Plan(), "remove keyless, keep keyed");
  EXPECT_THAT(warnings_, ElementsAre(StartsWith("public.keyed is published, but"),
                                     StartsWith("public.keyless is left out")));
}

TEST_F(PublicationPlanTest, PartitionsComeUnderTheirRootAndAllNeedAnIdentity) {
  TableFacts& root = Add("root", Logs::kKey);
  AddPartition(AddPartition(root, "middle"), "leaf", Logs::kKey);
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  EXPECT_EQ(Plan(), "full root, full leaf, add root");
  pipeline_.tables.selection.include = {Pattern("public.leaf")};
  EXPECT_EQ(Plan(), "full leaf, add leaf");
}

TEST_F(PublicationPlanTest, RefusesARootThatCannotBeServed) {
  TableFacts& root = Add("root");
  TableFacts& part = AddPartition(root, "part");
  root.has_primary_key = false;
  EXPECT_THAT(Plan(), HasSubstr("UPDATE would fail on each new partition"));
  catalog_.publication = {.all_operations = true};
  EXPECT_THAT(Plan(), HasSubstr("lacks publish_via_partition_root"));
  catalog_.server.features.clear();
  EXPECT_THAT(Plan(), HasSubstr("needs PostgreSQL 13"));
  part.obstacle = "is foreign";
  EXPECT_THAT(Plan(), HasSubstr("has a partition, public.part, that is foreign."));
}

TEST_F(PublicationPlanTest, AttachedMemberGivesWayOnlyToAParentThatIsPublished) {
  TableFacts& member = Add("member");
  Running();
  TableFacts& parent = Add("parent");
  parent.partitioned = true;
  member.parent = parent.oid;
  EXPECT_EQ(Plan(), "try parent");
  pipeline_.tables.include_new = false;
  EXPECT_EQ(Plan(), "keep member");
  catalog_.publication->members.insert(parent.oid);
  EXPECT_EQ(Plan(), "remove member, keep parent");
}

TEST_F(PublicationPlanTest, TablesShareATopicOnlyOnPurpose) {
  Add("a b");
  Add("a_b");
  EXPECT_THAT(
      Plan(),
      StartsWith(
          R"(TopicCollision: public.a_b would share the topic public.a_b with public."a b".)"));
  pipeline_.kafka.topic = "{schema}";
  EXPECT_EQ(Plan(), "add a b, add a_b");
}

TEST_F(PublicationPlanTest, DotsAndUnderscoresCollideAsInKafka) {
  pipeline_.tables.selection.include = {Pattern("*.*")};
  Add("a_b");
  Add("b").name.schema = "public_a";
  EXPECT_THAT(Plan(), StartsWith("TopicCollision"));
}

TEST_F(PublicationPlanTest, NewcomerNeverTakesAMembersTopic) {
  Add("a b");
  Add("a_b");
  Running();
  catalog_.publication->members.erase(1);
  EXPECT_EQ(Plan(), "keep a_b");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("is left out: it would share the topic")));
}

TEST_F(PublicationPlanTest, PublicationOfADbaIsCheckedAndNeverChanged) {
  pipeline_.source.publication.manage = false;
  pipeline_.tables.selection.exclude = {Pattern("*.theirs")};
  Add("ours");
  Add("theirs");
  EXPECT_THAT(Plan(), StartsWith("PublicationMismatch: the publication pub does not exist"));
  Running();
  Add("later");
  EXPECT_EQ(Plan(), "keep ours");
  accepted_.reset();
  EXPECT_THAT(Plan(), HasSubstr(R"(ALTER PUBLICATION "pub" ADD TABLE ONLY ("public"."later");)"));
}

TEST_F(PublicationPlanTest, RefusesAPublicationThatDoesNotFit) {
  Add("a");
  catalog_.publication = {.name = "pub", .all_operations = false};
  EXPECT_THAT(Plan(), StartsWith("PublicationMismatch: the publication pub leaves out"));
  catalog_.publication = {.name = "pub", .all_tables = true, .all_operations = true};
  EXPECT_THAT(Plan(), StartsWith("PublicationMismatch: the publication pub is FOR ALL TABLES"));
}

TEST_F(PublicationPlanTest, FullIsNeitherSetNorAdvisedUnderAColumnList) {
  const Oid table = Add("t", Logs::kKey).oid;
  AddOther().entries[table].column_list = {"id"};
  for (const IdentityPolicy policy : {IdentityPolicy::kCheck, IdentityPolicy::kSetFull}) {
    pipeline_.tables.identity = policy;
    EXPECT_THAT(Plan(), AllOf(StartsWith("PublicationConflict: public.t"),
                              HasSubstr("the publication other has a column list"),
                              HasSubstr("KeyOnly does without"), Not(HasSubstr("ALTER"))));
  }
  pipeline_.tables.identity = IdentityPolicy::kKeyOnly;
  EXPECT_EQ(Plan(), "add t");
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  catalog_.other_publications[0].updates_or_deletes = false;
  EXPECT_EQ(Plan(), "full t, add t");
}

TEST_F(PublicationPlanTest, ANewPartitionUnderAnAncestorsColumnListKeepsItsIdentity) {
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  TableFacts& root = Add("root");
  AddPartition(root, "leaf", Logs::kKey);
  Running();
  PublicationFacts& other = AddOther();
  other.via_root = true;
  other.entries[root.oid].column_list = {"id"};
  EXPECT_EQ(Plan(), "keep root");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("other has a column list")));
  other.entries[root.oid] = {.has_row_filter = true};
  EXPECT_EQ(Plan(), "full leaf, keep root");
}

TEST_F(PublicationPlanTest, FullNeedsEveryCoveringPublicationToSendGeneratedColumns) {
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  TableFacts& table = Add("t", Logs::kKey);
  table.schema = 7;
  AddGenerated(table, Kind::kStored);
  PublicationFacts& other = AddOther();
  other.schemas = {7};
  EXPECT_EQ(Plan(), "full t, add t") << "servers before 18 do not mind";
  UsePostgres18();
  EXPECT_THAT(Plan(), HasSubstr("other lacks publish_generated_columns"));
  other.schemas = {8};
  EXPECT_EQ(Plan(), "full t, add t");
  EXPECT_TRUE(warnings_.empty());
  other.all_tables = true;
  EXPECT_THAT(Plan(), StartsWith("PublicationConflict"));
  other.generated_columns = true;
  EXPECT_EQ(Plan(), "full t, add t");
}

TEST_F(PublicationPlanTest, AVirtualColumnRulesOutFullOnlyInAPublication) {
  UsePostgres18();
  TableFacts& table = Add("t");
  AddGenerated(table, Kind::kVirtual);
  EXPECT_THAT(Plan(), HasSubstr("pub cannot send the virtual generated column g"));
  Running();
  catalog_.publication->generated_columns = true;
  EXPECT_EQ(Plan(), "remove t");
  table.full_identity = false;
  table.key_identity = true;
  pipeline_.tables.identity = IdentityPolicy::kKeyOnly;
  EXPECT_EQ(Plan(), "keep t");
  EXPECT_THAT(warnings_, ElementsAre(StartsWith("public.t is sent without g")));
}

TEST_F(PublicationPlanTest, RepairsItsOwnPublicationAndNoOther) {
  AddGenerated(Add("t"), Kind::kStored);
  Running();
  UsePostgres18();
  EXPECT_EQ(Plan(), R"(ALTER PUBLICATION "pub" SET (publish_generated_columns = stored);, keep t)");
  catalog_.publication->owned = false;
  EXPECT_EQ(Plan(), "keep t");
  EXPECT_THAT(warnings_, ::testing::Contains(HasSubstr("refuse the application's UPDATE")));
  accepted_.reset();
  catalog_.publication->members.clear();
  EXPECT_THAT(Plan(), AllOf(StartsWith("PublicationConflict"), Not(HasSubstr("ADD TABLE"))));
}

TEST_F(PublicationPlanTest, TruncateMustBePublishedWhereItIsSent) {
  Add("t");
  Running();
  catalog_.publication->lacks_truncate = true;
  pipeline_.kafka.canal.truncate = true;
  EXPECT_THAT(Plan(), HasSubstr("delete, truncate');, keep t"));
  pipeline_.source.publication.manage = false;
  EXPECT_THAT(Plan(), StartsWith("PublicationMismatch: the publication pub leaves out TRUNCATE"));
  pipeline_.tables.rules = {
      {.match = Pattern("*.t"), .operations = {TableRule::Operation::kInsert}}};
  EXPECT_EQ(Plan(), "keep t");
  pipeline_.tables.rules.clear();
  pipeline_.kafka.format = MessageFormat::kDebezium;
  EXPECT_EQ(Plan(), "keep t");
}

TEST_F(PublicationPlanTest, UpdatesAreNotAdvisedForAPublicationThatCannotBearThem) {
  TableFacts& table = Add("t", Logs::kKey);
  table.columns = {{"id", Kind::kOrdinary, true, true}, {"v"}};
  Running();
  catalog_.publication->all_operations = catalog_.publication->updates_or_deletes = false;
  PublicationEntry& entry = catalog_.publication->entries[table.oid];
  entry.filter_columns = {"id"};
  EXPECT_THAT(Plan(), HasSubstr("SET (publish"));
  entry.filter_columns = {"v"};
  EXPECT_THAT(Plan(), AllOf(HasSubstr("filters rows by v"), Not(HasSubstr("SET (publish"))));
  entry = {.column_list = {"v"}};
  EXPECT_THAT(Plan(), HasSubstr("a column list without id"));
  table.key_identity = false;
  EXPECT_THAT(Plan(), HasSubstr("needs a replica identity"));
}

TEST_F(PublicationPlanTest, APartOfAKeyIsNotTakenForTheKey) {
  AddGenerated(Add("t", Logs::kKey), Kind::kStored, /*in_key=*/true);
  pipeline_.tables.identity = IdentityPolicy::kKeyOnly;
  EXPECT_THAT(Plan(), HasSubstr("REPLICA IDENTITY FULL"));
  UsePostgres18();
  EXPECT_EQ(Plan(), "add t");
}

TEST_F(PublicationPlanTest, UnsentColumnsAreNamedUnlessARuleLeavesThemOut) {
  AddGenerated(Add("t"), Kind::kStored, /*in_key=*/true);
  pipeline_.tables.rules = {{.match = Pattern("*.t"), .columns = {"id"}}};
  EXPECT_EQ(Plan(), "add t");
  EXPECT_THAT(warnings_, ElementsAre(AllOf(HasSubstr("without g"), HasSubstr("primary key"))));
  pipeline_.tables.rules[0].key = {"id"};
  EXPECT_EQ(Plan(), "add t");
  EXPECT_TRUE(warnings_.empty());
}

TEST_F(PublicationPlanTest, AnHeirIsNamedUntilThePatternsDecideOnIt) {
  const Oid parent = Add("t").oid;
  TableFacts& child = Add("child");
  child.inherits = {parent};
  Add("grandchild").inherits = {child.oid};
  pipeline_.tables.selection = {{Pattern("public.t")}, {Pattern("public.child")}};
  EXPECT_EQ(Plan(), "add t");
  EXPECT_THAT(warnings_,
              ElementsAre(StartsWith("public.grandchild is left out: it inherits from public.t")));
}

TEST_F(PublicationPlanTest, AYoungTableIsNotTouchedOrReported) {
  pipeline_.tables.identity = IdentityPolicy::kSetFull;
  Running();
  catalog_.young = {Add("brief", Logs::kKey).oid};
  EXPECT_EQ(Plan(), "");
  EXPECT_TRUE(warnings_.empty());
  catalog_.young.clear();
  EXPECT_EQ(Plan(), "full brief, try brief");
}

TEST_F(PublicationPlanTest, AGlobalTemporaryTableIsNamedAndStopsNothing) {
  TableFacts& table = Add("scratch");
  table.temporary = true;
  table.obstacle = "is a global temporary table";
  EXPECT_EQ(Plan(), "");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("global temporary")));
}

TEST(NewTablesTest, ATableIsYoungForAWhileUnlessItWasThereAtFirst) {
  NewTables tables;
  const Instant start = Now();
  EXPECT_TRUE(tables.Poll({{.oid = 1}}, start).empty());
  const std::vector<TableFacts> both{{.oid = 1}, {.oid = 2}};
  EXPECT_THAT(tables.Poll(both, start + 1s), ElementsAre(2));
  EXPECT_THAT(tables.Poll(both, start + 999ms + kNewTableDelay), ElementsAre(2));
  EXPECT_TRUE(tables.Poll(both, start + 1s + kNewTableDelay).empty());
}

TEST(NewTablesTest, WhileAJobDropsItsTablesANewOneMustOutliveThem) {
  NewTables tables;
  const Instant start = Now();
  tables.Poll({}, start);
  const std::vector<TableFacts> job{{.oid = 1}, {.oid = 2}, {.oid = 3}};
  tables.Poll(job, start + 1s);
  EXPECT_TRUE(tables.Poll(job, start + 7s).empty());
  const std::vector<TableFacts> next{{.oid = 4}};
  tables.Poll(next, start + 8s);
  EXPECT_THAT(tables.Poll(next, start + 17s), ElementsAre(4));
  EXPECT_TRUE(tables.Poll(next, start + 19s).empty()) << "the job has ended";
}

}  // namespace
}  // namespace vastcdc::db
