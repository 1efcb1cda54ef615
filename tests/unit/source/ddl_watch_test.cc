#include "worker/source/postgres/schema/ddl_watch.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(DelayedHorizonTest, StaysAtLeastAMinuteBehind) {
  std::optional<DelayedHorizon> stored;
  const auto poll = [&](Horizon today, std::chrono::seconds time) {
    return stored.emplace(Delay(stored, today, WallTime(time))).current;
  };
  EXPECT_EQ(poll(100, 0s), 100U);
  EXPECT_EQ(poll(200, 59s), 100U);
  EXPECT_EQ(poll(300, 60s), 100U);
  EXPECT_EQ(poll(400, 119s), 100U);
  EXPECT_EQ(poll(500, 120s), 300U);
}

TEST(DelayedHorizonTest, FollowsAServerThatHasGoneBackInTime) {
  EXPECT_EQ(Delay(DelayedHorizon{300, 500}, 200, WallTime(1s)).current, 200U);
  EXPECT_EQ(Delay(DelayedHorizon{300, 500}, 400, WallTime(60s)).current, 400U);
}

}  // namespace
}  // namespace vastcdc::postgres
