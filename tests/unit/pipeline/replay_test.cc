#include "worker/pipeline/replay.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

Batch Committed(std::uint64_t end, std::uint64_t xid = 7, WallTime time = {}) {
  return {{end}, SourceInfo{xid, time}};
}

Batch Heartbeat(std::uint64_t end) { return {{end}}; }

// The last commit that was delivered ended at 150, and the offset is 200.
Replay ReplayFrom(std::uint64_t start, bool exact = true) {
  return {{.offset = {200}, .last_commit = Commit{{150}, 7}}, {{start}, exact}};
}

TEST(ReplayTest, PassesOverWhatWasDelivered) {
  Replay replay = ReplayFrom(100);
  for (const Batch& batch : {Committed(120), Committed(150), Heartbeat(199)}) {
    EXPECT_FALSE(replay.IsNew(batch));
    EXPECT_FALSE(replay.over());
  }
  EXPECT_FALSE(replay.IsNew(Heartbeat(200)));
  EXPECT_TRUE(replay.over());
  EXPECT_TRUE(replay.IsNew(Committed(201)));
}

TEST(ReplayTest, LastCommitMustComeAgainUnchanged) {
  for (const Batch& batch : {Committed(150, 8), Committed(150, 7, WallTime(1us)), Committed(160),
                             Heartbeat(150), Heartbeat(300)}) {
    EXPECT_EQ(ReasonOf([&] { (void)ReplayFrom(100).IsNew(batch); }), "SourceRewound");
  }
}

TEST(ReplayTest, NoCommitMayComeWhereThereWasNone) {
  EXPECT_EQ(ReasonOf([] { (void)ReplayFrom(150).IsNew(Committed(200)); }), "SourceRewound");
}

TEST(ReplayTest, AwaitsNoCommitThatTheSlotMayHavePassed) {
  EXPECT_TRUE(ReplayFrom(150).IsNew(Committed(300)));
  EXPECT_TRUE(ReplayFrom(100, false).IsNew(Committed(300)));
  EXPECT_TRUE(ReplayFrom(200).over());
}

}  // namespace
}  // namespace vastcdc
