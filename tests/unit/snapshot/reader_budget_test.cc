#include "worker/snapshot/reader_budget.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::snapshot {
namespace {

TEST(ReaderBudgetTest, ReaderThatIsGivenBackGoesToWhoeverHasWaitedLongest) {
  const std::array<int, 3> askers{};
  const auto& [holder, first, second] = askers;
  ReaderBudget budget(1);
  ASSERT_TRUE(budget.Take(&holder));
  EXPECT_FALSE(budget.IsWantedFrom(&holder));
  EXPECT_FALSE(budget.Take(&first));
  EXPECT_FALSE(budget.Take(&second));
  EXPECT_TRUE(budget.IsWantedFrom(&holder));

  budget.GiveBack();
  EXPECT_FALSE(budget.Take(&holder));
  EXPECT_FALSE(budget.Take(&second));
  budget.Withdraw(&first);
  EXPECT_TRUE(budget.Take(&second));
}

}  // namespace
}  // namespace vastcdc::snapshot
