#include "worker/snapshot/plan.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::snapshot {
namespace {

using Action = RequestSpec::Action;
using Snapshots = std::map<TableId, TableSnapshot>;
using enum TableSnapshot::Phase;
using enum TableSnapshot::Kind;

SnapshotSpec Initial() { return {.initial = true}; }
SnapshotSpec Never() { return {}; }

CapturedTables ThreeTables() {
  return {.tables = {{1, {.name = {"s", "old"}, .has_key = true}},
                     {2, {.name = {"s", "asked"}, .asked_for = true, .has_key = true}},
                     {3, {.name = {"s", "created"}}}},
          .horizon = 40};
}

// A resync that nobody asked for.
TableSnapshot ResyncAfterLoss(Horizon since, const char* cause) {
  return {kRunning, kResync, true, {}, 0, Repair::Of(Repair::Trigger::kLoss, since, cause)};
}

bool AllButAsked(const TableName& name) { return name.table != "asked"; }

bool FindsGap(TrackedTables& tracked, const SnapshotSpec& spec, const CapturedTables& captured) {
  return FollowTables(tracked, {.snapshot = spec}, captured, {.horizon = 30}).has_value();
}

TEST(SnapshotPlanTest, NewStreamKeepsTheChangesOfAKeyedTableWhoseTopicIsInUse) {
  EXPECT_EQ(FirstTables(Initial(), ThreeTables(), AllButAsked).state,
            (SubscriptionState{{}, {{1, {kRunning}}, {2, {}}, {3, {}}}}));
  EXPECT_EQ(FirstTables(Never(), ThreeTables(), AllButAsked).state,
            (SubscriptionState{.changes_only = {{1, 40}, {2, 40}, {3, 40}}}));
}

TEST(SnapshotPlanTest, AfterALossOnlyTablesWithEmptyTopicsAreCopied) {
  EXPECT_EQ(AdoptTables(Initial(), ThreeTables(), AllButAsked, nullptr).state.snapshots,
            (Snapshots{{2, {}}}));
}

TEST(SnapshotPlanTest, TableThatIsCreatedLaterIsCopiedInEitherMode) {
  TrackedTables before{.fingerprints = {{1, {}}, {9, {}}}};
  before.state = {{{1, 20}}, {{9, {}}}};
  TrackedTables tracked = before;
  EXPECT_FALSE(FindsGap(tracked, Never(), ThreeTables()));
  EXPECT_EQ(tracked.state, (SubscriptionState{{{1, 20}, {2, 40}}, {{3, {.optional = true}}}}));
  EXPECT_FALSE(tracked.knows(9));
  tracked = before;
  EXPECT_FALSE(FindsGap(tracked, Initial(), ThreeTables()));
  EXPECT_EQ(tracked.state.snapshots, (Snapshots{{2, {}}, {3, {.optional = true}}}));
}

TEST(SnapshotPlanTest, RequestsKeepChangesFlowingAndLoseNoUnfinishedCopy) {
  TrackedTables tracked;
  SubscriptionState& state = tracked.state = {
      {{1, 20}}, {{2, {}}, {3, {.phase = kRunning, .ranges = {{"x", ""}}, .rows = 5}}}};
  const auto apply = [&](const RequestSpec& request, bool in_use = false) {
    ApplyRequest(tracked, request, ThreeTables(), [&](const TableName&) { return in_use; });
  };
  const Repair all = Repair::Of(Repair::Trigger::kRequest, 0, "is to be resynced on request");
  const TableSnapshot resync{.phase = kRunning, .kind = kResync, .repair = all};
  const TableSnapshot replaced{.phase = kRunning, .kind = kResyncForCopy, .repair = all};
  apply({.action = Action::kResync});
  EXPECT_EQ(state.snapshots, (Snapshots{{1, resync}, {2, {}}, {3, replaced}}));
  apply({.action = Action::kReset});
  EXPECT_EQ(state, (SubscriptionState{{{1, 20}}, {{2, {}}, {3, {kRunning}}}}));
  apply({"", Action::kSnapshot, {TablePattern::Parse("s.o*").value()}});
  EXPECT_EQ(state, (SubscriptionState{{}, {{1, {kRunning}}, {2, {}}, {3, {kRunning}}}}));
  apply({.action = Action::kResync}, /*in_use=*/true);
  EXPECT_EQ(state.snapshots.at(2), replaced);
}

TEST(SnapshotPlanTest, RequestForSomeRowsAddsToWhatIsOwed) {
  const Where first{{"id", Condition::Operator::kGt, {"5"}}};
  const Where second{{"id", Condition::Operator::kIsNull}};
  TrackedTables tracked;
  tracked.state = {{{1, 20}}, {{2, {}}, {3, {.phase = kRunning, .ranges = {{"x", ""}}}}}};
  for (const Where& where : {first, second}) {
    ApplyRequest(tracked, {.action = Action::kSnapshot, .where = where}, ThreeTables(), {});
  }
  EXPECT_EQ(tracked.state,
            (SubscriptionState{
                {{1, 20}},
                {{1, {.phase = kRunning, .only = {first, second}}}, {2, {}}, {3, {kRunning}}}}));
}

TEST(SnapshotPlanTest, PartOfAFingerprintThatWasNotStoredCountsAsUnchanged) {
  CapturedTables captured = ThreeTables();
  Fingerprint& fingerprint = captured.tables.at(1).fingerprint = {5};
  TrackedTables tracked = FirstTables(Never(), captured, {});
  fingerprint = {5, 7, 7};
  EXPECT_FALSE(FindsGap(tracked, Never(), captured));
  fingerprint = {5, 0, 7};
  EXPECT_FALSE(FindsGap(tracked, Never(), captured));
  fingerprint = {5, 0, 8};
  EXPECT_TRUE(FindsGap(tracked, Never(), captured));
  EXPECT_EQ(tracked.state.snapshots,
            (Snapshots{{1, ResyncAfterLoss(0, "may have been out of the stream")}}));
}

TEST(SnapshotPlanTest, TableWhoseChangesAreMissedGetsOneResyncOfItsRecentRows) {
  CapturedTables captured = ThreeTables();
  TrackedTables tracked = FirstTables(Never(), captured, {});
  captured.tables.at(1).misses_changes = true;
  EXPECT_TRUE(FindsGap(tracked, Never(), captured));
  EXPECT_FALSE(FindsGap(tracked, Never(), captured));
  EXPECT_EQ(tracked.state.snapshots,
            (Snapshots{{1, ResyncAfterLoss(30, "may have been out of the stream")}}));
}

TEST(SnapshotPlanTest, CopyThatMissesChangesGoesOnAndIsFollowedByAResync) {
  CapturedTables captured = ThreeTables();
  TrackedTables tracked = FirstTables(Never(), captured, {});
  const Snapshots& snapshots =
      tracked.state.snapshots = {{1, {.phase = kRunning, .ranges = {{"x", ""}}}}};
  captured.tables.at(1).misses_changes = true;
  EXPECT_TRUE(FindsGap(tracked, Never(), captured));
  const TableSnapshot resync = ResyncAfterLoss(30, "may have been out of the stream");
  EXPECT_EQ(snapshots,
            (Snapshots{{1, {.phase = kRunning, .ranges = {{"x", ""}}, .repair = resync.repair}}}));
  EXPECT_THAT(FinishSnapshots(tracked, {}, {{1, ""}}), testing::ElementsAre(1));
  EXPECT_EQ(snapshots, (Snapshots{{1, resync}}));
}

TEST(SnapshotPlanTest, TableThatReturnsIsResyncedSoThatItsDeletesArrive) {
  TrackedTables tracked{.fingerprints = {{2, {}}, {3, {}}}};
  const auto schema = std::make_shared<TableSchema>(TableSchema{.name = {"s", "old"}, .id = 1});
  tracked.definitions = Shared(TableDefinitions{.tables = {{1, {schema}}}});
  EXPECT_FALSE(FindsGap(tracked, Initial(), ThreeTables()));
  EXPECT_EQ(tracked.state.snapshots,
            (Snapshots{{1, ResyncAfterLoss(0, "has returned to the stream")}}));
}

TEST(SnapshotPlanTest, OnlyTheTablesOfALostTopicAreRefilled) {
  const Pipeline pipeline{.kafka = {.topic = "{table}"}};
  TrackedTables tracked = FirstTables(Never(), ThreeTables(), {});
  EXPECT_FALSE(RefillTopics(tracked, pipeline, ThreeTables(), {"other"}).has_value());
  EXPECT_EQ(RefillTopics(tracked, pipeline, ThreeTables(), {"old"}).value().cause().reason,
            std::string_view("TopicLost"));
  TableSnapshot refill = ResyncAfterLoss(0, "has a topic that was deleted or has lost records");
  refill.repair->topic_lost = true;
  EXPECT_EQ(tracked.state.snapshots, (Snapshots{{1, refill}}));
}

}  // namespace
}  // namespace vastcdc::snapshot
