#include "worker/status/status_tracker.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using State = StatusTracker::State;
using Part = StatusTracker::Part;

TEST(StatusTrackerTest, FailureSetsTheStateAndIsCountedByReason) {
  StatusTracker tracker("");
  tracker.Fail(Error(kInterrupted, "once"));
  EXPECT_EQ(tracker.Read().state, State::kRetrying);
  tracker.Fail(Error(kInterrupted, "twice"));
  tracker.Fail(Error(kBadMessage, "broken"));
  const WorkerReport report = tracker.Read();
  EXPECT_EQ(report.state, State::kStalled);
  EXPECT_EQ(report.failures, (decltype(report.failures){{"BadMessage", 1}, {"Interrupted", 2}}));
  EXPECT_EQ(report.last_error.value().reason, "BadMessage");
}

TEST(StatusTrackerTest, StreamIsRetryingUntilEveryPartWorks) {
  StatusTracker tracker("");
  tracker.SetState(State::kStreaming);
  tracker.SetTrouble(Part::kSink, Error(kInterrupted, "slow"));
  tracker.SetTrouble(Part::kCheckpoint, Error(kInterrupted, "slow"));
  tracker.SetTrouble(Part::kSink, std::nullopt);
  EXPECT_EQ(tracker.Read().state, State::kRetrying);
  tracker.SetTrouble(Part::kCheckpoint, std::nullopt);
  EXPECT_EQ(tracker.Read().state, State::kStreaming);
}

TEST(StatusTrackerTest, LagIsNeverNegative) {
  StatusTracker tracker("");
  tracker.SetState(State::kStreaming);
  tracker.SetLogEnd({300});
  tracker.NoteStored({.progress = Progress{.offset = {100}}});
  tracker.SetOldestUndelivered(WallNow() - 1h);
  EXPECT_EQ(tracker.Read().lag_bytes, 200);
  EXPECT_GE(tracker.Read().lag_seconds, 3600);
  tracker.NoteStored({.progress = Progress{.offset = {400}}});
  tracker.SetOldestUndelivered(WallNow() + 1h);
  EXPECT_EQ(tracker.Read().lag_bytes, 0);
  EXPECT_EQ(tracker.Read().lag_seconds, 0);
}

TEST(StatusTrackerTest, LagCountsFromWhatIsDeliveredWhileItIsMeasured) {
  StatusTracker tracker("");
  tracker.NoteStored({.progress = Progress{.offset = {100}}});
  tracker.SetLogEnd({300});
  tracker.NoteDelivered({250});
  tracker.NoteDelivered({200});
  EXPECT_EQ(tracker.Read().lag_bytes, 50);
  tracker.ForgetLag();
  EXPECT_EQ(tracker.Read().lag_bytes, std::nullopt);
}

TEST(StatusTrackerTest, GapFoundAgainKeepsItsFirstTime) {
  StatusTracker tracker("");
  tracker.NoteGap({"SlotLost", "gone", WallTime(2s)});
  tracker.NoteGap({"SlotLost", "gone", WallTime(3s)});
  tracker.NoteStored({.gap = Gap{Incident{"SlotLost", "an older one", WallTime(1s)}}});
  EXPECT_EQ(tracker.Read().last_gap, (Incident{"SlotLost", "gone", WallTime(2s)}));
}

TEST(StatusTrackerTest, CountsEachGapOnceAndNoneFromBeforeItsStart) {
  StatusTracker tracker("");
  tracker.NoteStored({.gap = Gap{Incident{"SlotLost", "long ago", WallTime(1s)}}});
  EXPECT_EQ(tracker.Read().gaps, 0);
  tracker.NoteGap({"SlotLost", "gone", WallNow()});
  tracker.NoteGap({"SlotLost", "gone", WallNow()});
  tracker.NoteStored({.gap = Gap{Incident{"SlotLost", "gone", WallNow() + 1s}}});
  EXPECT_EQ(tracker.Read().gaps, 1);
  tracker.NoteStored({.gap = Gap{Incident{"SourceChanged", "another", WallNow() + 2s}}});
  EXPECT_EQ(tracker.Read().gaps, 2);
}

TEST(StatusTrackerTest, ACheckpointThatIsOnlyReadIsNotFresh) {
  StatusTracker tracker("");
  tracker.NoteStored({});
  EXPECT_FALSE(tracker.Read().saved_at);
  tracker.NoteSaved({});
  EXPECT_TRUE(tracker.Read().saved_at);
}

}  // namespace
}  // namespace vastcdc
