#include "worker/snapshot/plan.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::snapshot {
namespace {

using Action = RequestSpec::Action;
using Owed = std::map<TableId, TableCopy>;
using Known = std::map<TableId, bool>;

constexpr SnapshotSpec kInitial{.initial = true};
constexpr SnapshotSpec kNever{};

ServedTables ThreeTables() {
  return {.tables = {{1, {{"s", "old"}}}, {2, {{"s", "asked"}, true}}, {3, {{"s", "created"}}}},
          .keys = {{1, {"id"}}, {2, {"id"}}, {3, {}}}};
}

TEST(CopyPlanTest, NewStreamKeepsTheChangesOfAKeyedTableWhoseTopicIsInUse) {
  const auto in_use = [](const TableName& name) { return name.table != "asked"; };
  EXPECT_EQ(FirstPlan(kInitial, ThreeTables(), in_use).owed,
            (Owed{{1, {.begun = true}}, {2, {}}, {3, {}}}));
  const CopyPlan never = FirstPlan(kNever, ThreeTables(), in_use);
  EXPECT_EQ(never, (CopyPlan{.known = {{1, false}, {2, false}, {3, false}}}));
}

TEST(CopyPlanTest, TableThatIsCreatedLaterIsCopiedInEitherMode) {
  const CopyPlan before{.known = {{1, false}, {9, true}}, .owed = {{9, {}}}};
  CopyPlan plan = before;
  FollowTables(plan, kNever, ThreeTables());
  EXPECT_EQ(plan.known, (Known{{1, false}, {2, false}, {3, true}}));
  EXPECT_EQ(plan.owed, (Owed{{3, {.optional = true}}}));
  plan = before;
  FollowTables(plan, kInitial, ThreeTables());
  EXPECT_EQ(plan.owed, (Owed{{2, {}}, {3, {.optional = true}}}));
}

TEST(CopyPlanTest, RequestsKeepChangesFlowingAndLeaveAWaitingCopyAlone) {
  CopyPlan plan{.known = {{1, false}, {2, true}, {3, true}},
                .owed = {{2, {}}, {3, {.begun = true, .bookmark = "x", .rows = 5}}}};
  ApplyRequest(plan, {.action = Action::kResync}, ThreeTables());
  const TableCopy resync{.begun = true, .resync = true};
  EXPECT_EQ(plan.owed, (Owed{{1, resync}, {2, {}}, {3, resync}}));
  EXPECT_FALSE(plan.known.at(1));

  ApplyRequest(plan, {"", Action::kSnapshot, {TablePattern::Parse("s.o*").value()}}, ThreeTables());
  EXPECT_TRUE(plan.known.at(1));
  ApplyRequest(plan, {.action = Action::kReset}, ThreeTables());
  EXPECT_EQ(plan.owed, (Owed{{1, {.begun = true}}, {2, {}}}));
}

}  // namespace
}  // namespace vastcdc::snapshot
