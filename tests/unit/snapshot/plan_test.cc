#include "worker/snapshot/plan.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::snapshot {
namespace {

using Action = RequestSpec::Action;
using Owed = std::map<TableId, TableCopy>;
using Known = std::map<TableId, bool>;

constexpr SnapshotSpec kInitial{.initial = true};
constexpr SnapshotSpec kNever{};

CapturedTables ThreeTables() {
  return {.tables = {{1, {{"s", "old"}}}, {2, {{"s", "asked"}, true}}, {3, {{"s", "created"}}}},
          .keys = {{1, {"id"}}, {2, {"id"}}, {3, {}}}};
}

TEST(CopyPlanTest, NewStreamKeepsTheChangesOfAKeyedTableWhoseTopicIsInUse) {
  const auto in_use = [](const TableName& name) { return name.table != "asked"; };
  EXPECT_EQ(FirstPlan(kInitial, ThreeTables(), in_use).owed,
            (Owed{{1, {.begun = true}}, {2, {}}, {3, {}}}));
  const CopyPlan never = FirstPlan(kNever, ThreeTables(), in_use);
  EXPECT_EQ(never.known, (Known{{1, false}, {2, false}, {3, false}}));
  EXPECT_EQ(never.owed, Owed());
}

TEST(CopyPlanTest, LostPlanStillOwesTheTablesWhoseTopicsAreEmpty) {
  const auto in_use = [](const TableName& name) { return name.table != "asked"; };
  EXPECT_EQ(AdoptTables(kInitial, ThreeTables(), in_use).owed, (Owed{{2, {}}}));
}

TEST(CopyPlanTest, TableThatIsCreatedLaterIsCopiedInEitherMode) {
  const CopyPlan before{.known = {{1, false}, {9, true}}, .owed = {{9, {}}}};
  CopyPlan plan = before;
  EXPECT_FALSE(FollowTables(plan, kNever, ThreeTables()));
  EXPECT_EQ(plan.known, (Known{{1, false}, {2, false}, {3, true}}));
  EXPECT_EQ(plan.owed, (Owed{{3, {.optional = true}}}));
  plan = before;
  EXPECT_FALSE(FollowTables(plan, kInitial, ThreeTables()));
  EXPECT_EQ(plan.owed, (Owed{{2, {}}, {3, {.optional = true}}}));
}

TEST(CopyPlanTest, RequestsKeepChangesFlowingAndLoseNoUnfinishedCopy) {
  CopyPlan plan{.known = {{1, false}, {2, true}, {3, true}},
                .owed = {{2, {}}, {3, {.begun = true, .bookmark = "x", .rows = 5}}}};
  const auto apply = [&](const RequestSpec& request, bool in_use = false) {
    ApplyRequest(plan, request, ThreeTables(), [&](const TableName&) { return in_use; });
  };
  const TableCopy resync{.begun = true, .resync = true};
  const TableCopy replaced{.begun = true, .resync = true, .was_copy = true};
  const TableCopy again{.begun = true};
  apply({.action = Action::kResync});
  EXPECT_EQ(plan.owed, (Owed{{1, resync}, {2, {}}, {3, replaced}}));
  apply({.action = Action::kReset});
  EXPECT_EQ(plan.owed, (Owed{{2, {}}, {3, again}}));
  EXPECT_FALSE(plan.known.at(1));

  apply({"", Action::kSnapshot, {TablePattern::Parse("s.o*").value()}});
  EXPECT_EQ(plan.owed, (Owed{{1, again}, {2, {}}, {3, again}}));
  EXPECT_TRUE(plan.known.at(1));
  apply({.action = Action::kResync}, /*in_use=*/true);
  EXPECT_EQ(plan.owed.at(2), replaced);
}

TEST(CopyPlanTest, FingerprintThatWasNotStoredCountsAsUnchanged) {
  CapturedTables captured = ThreeTables();
  CopyPlan plan = FirstPlan(kNever, captured, {});
  captured.tables.at(1).fingerprint = {7, 7};
  EXPECT_FALSE(FollowTables(plan, kNever, captured));
  captured.tables.at(1).fingerprint = {0, 7};
  EXPECT_FALSE(FollowTables(plan, kNever, captured));
  captured.tables.at(1).fingerprint = {0, 8};
  EXPECT_TRUE(FollowTables(plan, kNever, captured));
  EXPECT_EQ(plan.owed, (Owed{{1, {.begun = true}}}));
}

TEST(CopyPlanTest, TableWhoseChangesAreMissedIsOwedOneWholeCopy) {
  CapturedTables captured = ThreeTables();
  CopyPlan plan = FirstPlan(kNever, captured, {});
  plan.owed[1] = {.begun = true, .bookmark = "x"};
  captured.tables.at(1).misses_changes = true;
  EXPECT_TRUE(FollowTables(plan, kNever, captured));
  EXPECT_FALSE(FollowTables(plan, kNever, captured));
  EXPECT_EQ(plan.owed, (Owed{{1, {.begun = true}}}));
}

}  // namespace
}  // namespace vastcdc::snapshot
