#include "common/state/repair.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

TEST(RepairMergeTest, CoversTheRowsOfBoth) {
  Repair repair{.added = {50, {1}}, .changed = {.columns = {"a"}}, .removed = true, .cause = "one"};
  repair.Merge({.trigger = Repair::Trigger::kLoss,
                .added = {40, {2}},
                .changed = RowScope::All(),
                .topic_lost = true,
                .cause = "two"});
  repair.Merge({.added = {60}, .cause = "one"});
  EXPECT_EQ(
      repair,
      (Repair{Repair::Trigger::kLoss, {40, {1, 2}}, RowScope::All(), true, true, {}, "one; two"}));
}

TEST(RepairMergeTest, TheCauseStopsGrowing) {
  Repair repair;
  for (int i = 0; i < 1000; ++i) repair.AddCause(fmt::format("has lost the partition {}", i));
  EXPECT_LT(repair.cause.size(), 450);
  EXPECT_THAT(repair.cause, testing::EndsWith("; and more"));
}

}  // namespace
}  // namespace vastcdc
