#include "worker/source/postgres/schema/ddl_watch.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(DelayedHorizonTest, StaysAtLeastAMinuteBehind) {
  const Instant start;
  DelayedHorizon horizon;
  EXPECT_EQ(horizon.Next(100, 0, start), 100U);
  EXPECT_EQ(horizon.Next(200, 100, start + 59s), 100U);
  EXPECT_EQ(horizon.Next(300, 100, start + 60s), 100U);
  EXPECT_EQ(horizon.Next(400, 100, start + 119s), 100U);
  EXPECT_EQ(horizon.Next(500, 100, start + 120s), 300U);
}

TEST(DelayedHorizonTest, ARestartKeepsTheStoredOneForAMinute) {
  const Instant start;
  DelayedHorizon horizon;
  EXPECT_EQ(horizon.Next(900, 100, start), 100U);
  EXPECT_EQ(horizon.Next(950, 100, start + 59s), 100U);
  EXPECT_EQ(horizon.Next(990, 100, start + 60s), 900U);
}

}  // namespace
}  // namespace vastcdc::postgres
