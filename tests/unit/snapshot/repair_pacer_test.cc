#include "worker/snapshot/repair_pacer.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::snapshot {
namespace {

TEST(RepairPacerTest, ATableRestsNineTimesAsLongAsItsResyncTook) {
  RepairPacer pacer;
  const Instant start;
  SubscriptionState state;
  state.deferred[1] = {};
  EXPECT_THAT(pacer.TakeDue(state, start), testing::ElementsAre(1));
  state.snapshots[1] = {};
  EXPECT_THAT(pacer.TakeDue(state, start + 1s), testing::IsEmpty());
  state.snapshots.clear();
  EXPECT_THAT(pacer.TakeDue(state, start + 2s), testing::IsEmpty());
  state.deferred[2] = {};
  EXPECT_THAT(pacer.TakeDue(state, start + 19s), testing::ElementsAre(2));
  state.deferred.erase(2);
  EXPECT_THAT(pacer.TakeDue(state, start + 20s), testing::ElementsAre(1));
}

TEST(RepairPacerTest, WaitsForACopyButDoesNotRestAfterIt) {
  RepairPacer pacer;
  const Instant start;
  SubscriptionState state;
  state.deferred[1] = {};
  state.snapshots[1] = {};
  EXPECT_THAT(pacer.TakeDue(state, start), testing::IsEmpty());
  state.snapshots.clear();
  EXPECT_THAT(pacer.TakeDue(state, start + 1h), testing::ElementsAre(1));
}

}  // namespace
}  // namespace vastcdc::snapshot
