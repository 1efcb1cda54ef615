#include <atomic>
#include <future>

#include "common/base/wait.h"
#include "operator/runtime/job_pool.h"
#include "operator/runtime/work_queue.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

class WorkQueueTest : public testing::Test {
 protected:
  std::string Next() { return queue.Take({})->name; }

  WorkQueue queue{0ms};
  const kube::ObjectKey a{"shop", "a"};
  const kube::ObjectKey b{"shop", "b"};
};

TEST_F(WorkQueueTest, HoldsAKeyOnceAtTheEarliestTimeAskedFor) {
  queue.Add(b, Now() - 1s);
  for (const Duration offset : {Duration(1h), Duration(-2s), Duration(-2s), Duration(1h)}) {
    queue.Add(a, Now() + offset);
  }
  EXPECT_EQ(Next(), "a");
  queue.Done(a);
  EXPECT_EQ(Next(), "b");
  queue.Done(b);
  queue.Add(b, Now() + 20ms);
  EXPECT_EQ(Next(), "b");
}

TEST_F(WorkQueueTest, AKeyThatChangesWhileTakenWaitsUntilItIsGivenBack) {
  queue.Add(a);
  EXPECT_EQ(Next(), "a");
  queue.Add(a, Now() - 1s);
  queue.Add(b);
  EXPECT_EQ(Next(), "b");
  queue.Done(a);
  EXPECT_EQ(Next(), "a");
}

TEST_F(WorkQueueTest, AFailedKeyReturnsAfterADelay) {
  queue.Add(a);
  EXPECT_EQ(Next(), "a");
  const Instant failed = Now();
  queue.Failed(a);
  EXPECT_EQ(Next(), "a");
  EXPECT_GE(Now() - failed, 75ms);
}

TEST_F(WorkQueueTest, AStopEndsTheWait) {
  std::stop_source stop;
  auto taken = std::async(std::launch::async, [&] { return queue.Take(stop.get_token()); });
  stop.request_stop();
  EXPECT_FALSE(taken.get());
}

TEST(JobPoolTest, AGroupThatHangsLeavesThreadsForTheOthers) {
  std::atomic<int> started = 0;
  std::promise<void> other_ran;
  {
    JobPool pool({.threads = 3, .per_group = 2, .slow = 1});
    for (int i = 0; i < 5; ++i) {
      pool.Submit({"hung"}, [&](const std::stop_token& stop) {
        ++started;
        SleepFor(1h, stop);
      });
    }
    pool.Submit({"other"}, [&](const std::stop_token&) { other_ran.set_value(); });
    EXPECT_EQ(other_ran.get_future().wait_for(60s), std::future_status::ready);
    EXPECT_TRUE(WaitUntil([&] { return started >= 2; }, 60s, 1ms));
  }
  EXPECT_EQ(started, 2);
}

TEST(JobPoolTest, SlowTasksOfManyGroupsLeaveThreadsForTheOthersAndAllGetTheirTurn) {
  constexpr int kSlow = 5;
  std::stop_source release;
  std::atomic<int> started = 0;
  std::promise<void> other_ran;
  JobPool pool({.threads = 3, .per_group = 2, .slow = 2});
  for (int i = 0; i < kSlow; ++i) {
    pool.Submit({.name = std::to_string(i), .slow = true}, [&](const std::stop_token&) {
      ++started;
      SleepFor(1h, release.get_token());
    });
  }
  pool.Submit({"0"}, [&](const std::stop_token&) { other_ran.set_value(); });
  EXPECT_EQ(other_ran.get_future().wait_for(60s), std::future_status::ready);
  EXPECT_LE(started, 2);
  release.request_stop();
  EXPECT_TRUE(WaitUntil([&] { return started == kSlow; }, 60s, 1ms));
}

}  // namespace
}  // namespace vastcdc::op
