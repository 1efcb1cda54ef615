#include "worker/snapshot/plan.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::snapshot {
namespace {

using Action = RequestSpec::Action;
using Snapshots = std::map<TableId, TableSnapshot>;
using enum TableSnapshot::Phase;
using enum TableSnapshot::Kind;

constexpr SnapshotSpec kInitial{.initial = true};
constexpr SnapshotSpec kNever{};

CapturedTables ThreeTables() {
  return {.tables = {{1, {.name = {"s", "old"}, .has_key = true}},
                     {2, {.name = {"s", "asked"}, .asked_for = true, .has_key = true}},
                     {3, {.name = {"s", "created"}}}}};
}

bool AllButAsked(const TableName& name) { return name.table != "asked"; }

bool FindsGap(TrackedTables& tracked, const SnapshotSpec& spec, const CapturedTables& captured) {
  return FollowTables(tracked, {.snapshot = spec}, captured, {}).has_value();
}

TEST(SnapshotPlanTest, NewStreamKeepsTheChangesOfAKeyedTableWhoseTopicIsInUse) {
  EXPECT_EQ(FirstTables(kInitial, ThreeTables(), AllButAsked).subscription(),
            (SubscriptionState{{}, {{1, {kRunning}}, {2, {}}, {3, {}}}}));
  EXPECT_EQ(FirstTables(kNever, ThreeTables(), AllButAsked).subscription(),
            (SubscriptionState{.changes_only = {1, 2, 3}}));
}

TEST(SnapshotPlanTest, AfterALossOnlyTablesWithEmptyTopicsAreCopied) {
  EXPECT_EQ(AdoptTables(kInitial, ThreeTables(), AllButAsked, nullptr).subscription().snapshots,
            (Snapshots{{2, {}}}));
}

TEST(SnapshotPlanTest, TableThatIsCreatedLaterIsCopiedInEitherMode) {
  TrackedTables before{.fingerprints = {{1, {}}, {9, {}}}};
  before.subscription() = {{1}, {{9, {}}}};
  TrackedTables tracked = before;
  EXPECT_FALSE(FindsGap(tracked, kNever, ThreeTables()));
  EXPECT_EQ(tracked.subscription(), (SubscriptionState{{1, 2}, {{3, {.optional = true}}}}));
  EXPECT_FALSE(tracked.knows(9));
  tracked = before;
  EXPECT_FALSE(FindsGap(tracked, kInitial, ThreeTables()));
  EXPECT_EQ(tracked.subscription().snapshots, (Snapshots{{2, {}}, {3, {.optional = true}}}));
}

TEST(SnapshotPlanTest, RequestsKeepChangesFlowingAndLoseNoUnfinishedCopy) {
  TrackedTables tracked;
  SubscriptionState& state = tracked.subscription() = {
      {1}, {{2, {}}, {3, {.phase = kRunning, .ranges = {{"x", ""}}, .rows = 5}}}};
  const auto apply = [&](const RequestSpec& request, bool in_use = false) {
    ApplyRequest(tracked, request, ThreeTables(), [&](const TableName&) { return in_use; });
  };
  const TableSnapshot replaced{kRunning, kResyncForCopy};
  apply({.action = Action::kResync});
  EXPECT_EQ(state.snapshots, (Snapshots{{1, {kRunning, kResync}}, {2, {}}, {3, replaced}}));
  apply({.action = Action::kReset});
  EXPECT_EQ(state, (SubscriptionState{{1}, {{2, {}}, {3, {kRunning}}}}));
  apply({"", Action::kSnapshot, {TablePattern::Parse("s.o*").value()}});
  EXPECT_EQ(state, (SubscriptionState{{}, {{1, {kRunning}}, {2, {}}, {3, {kRunning}}}}));
  apply({.action = Action::kResync}, /*in_use=*/true);
  EXPECT_EQ(state.snapshots.at(2), replaced);
}

TEST(SnapshotPlanTest, PartOfAFingerprintThatWasNotStoredCountsAsUnchanged) {
  CapturedTables captured = ThreeTables();
  Fingerprint& fingerprint = captured.tables.at(1).fingerprint = {5};
  TrackedTables tracked = FirstTables(kNever, captured, {});
  fingerprint = {5, 7, 7};
  EXPECT_FALSE(FindsGap(tracked, kNever, captured));
  fingerprint = {5, 0, 7};
  EXPECT_FALSE(FindsGap(tracked, kNever, captured));
  fingerprint = {5, 0, 8};
  EXPECT_TRUE(FindsGap(tracked, kNever, captured));
  EXPECT_EQ(tracked.subscription().snapshots, (Snapshots{{1, {kRunning}}}));
}

TEST(SnapshotPlanTest, TableWhoseChangesAreMissedGetsOneWholeCopy) {
  CapturedTables captured = ThreeTables();
  TrackedTables tracked = FirstTables(kNever, captured, {});
  tracked.subscription().snapshots[1] = {.phase = kRunning, .ranges = {{"x", ""}}};
  captured.tables.at(1).misses_changes = true;
  EXPECT_TRUE(FindsGap(tracked, kNever, captured));
  EXPECT_FALSE(FindsGap(tracked, kNever, captured));
  EXPECT_EQ(tracked.subscription().snapshots, (Snapshots{{1, {kRunning}}}));
}

}  // namespace
}  // namespace vastcdc::snapshot
