#include "worker/source/postgres/stream/frame_queue.h"

#include <poll.h>

#include <thread>

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

class FrameQueueTest : public testing::Test {
 protected:
  void Push(const std::string& frame) {
    std::string batch;
    FrameQueue::AddToBatch(batch, frame);
    queue_.Push(batch);
    EXPECT_EQ(batch, "");
  }

  std::vector<std::string> Pop(Duration wait = 0s) {
    queue_.Pop(batch_, wait);
    std::vector<std::string> frames;
    for (std::string_view rest = batch_; !rest.empty();) {
      frames.emplace_back(FrameQueue::TakeFromBatch(rest));
    }
    return frames;
  }

  bool Woken(int wait_ms = 0) {
    pollfd room{.fd = waker_.fd(), .events = POLLIN};
    return poll(&room, 1, wait_ms) == 1;
  }

  Waker waker_;
  FrameQueue queue_{100, waker_};
  std::string batch_;
};

TEST_F(FrameQueueTest, GivesEachFrameOnceAndInOrder) {
  for (const char* frame : {"first", "", "third"}) Push(frame);
  EXPECT_FALSE(queue_.empty());
  EXPECT_THAT(Pop(), testing::ElementsAre("first", "", "third"));
  EXPECT_TRUE(queue_.empty());
  EXPECT_THAT(Pop(1ms), testing::IsEmpty());
}

TEST_F(FrameQueueTest, WakesTheWriterOnlyWhenItWasFull) {
  Push(std::string(95, 'x'));
  EXPECT_FALSE(queue_.full());
  Pop();
  EXPECT_FALSE(Woken());
  Push(std::string(96, 'x'));
  EXPECT_TRUE(queue_.full());
  Pop();
  EXPECT_TRUE(Woken());
  EXPECT_FALSE(queue_.full());
}

TEST_F(FrameQueueTest, GivesBackTheMemoryOfAHugeFrame) {
  Push(std::string(100'000, 'x'));
  EXPECT_EQ(Pop().at(0).size(), 100'000);
  for (int swaps = 0; swaps < 2; ++swaps) {
    Pop();
    EXPECT_LE(batch_.capacity(), 400);
  }
}

TEST_F(FrameQueueTest, IsIdleOnlyOnceTheLastBatchIsGivenBack) {
  std::string alone = FrameQueue::BatchOf("large");
  queue_.Push(alone);
  EXPECT_FALSE(queue_.AskIfIdle());
  EXPECT_THAT(Pop(), testing::ElementsAre("large"));
  EXPECT_FALSE(queue_.AskIfIdle());
  EXPECT_FALSE(Woken());
  Pop();
  EXPECT_TRUE(Woken());
  EXPECT_TRUE(queue_.AskIfIdle());
}

TEST_F(FrameQueueTest, FailureComesAfterTheFramesBeforeIt) {
  Push("last");
  queue_.Fail(std::make_exception_ptr(Error(kBadMessage, "broken")));
  EXPECT_THAT(Pop(), testing::ElementsAre("last"));
  EXPECT_EQ(ReasonOf([&] { Pop(1min); }), "BadMessage");
}

TEST_F(FrameQueueTest, LosesNothingBetweenTwoThreads) {
  std::vector<std::string> sent(2000);
  for (std::size_t i = 0; i < sent.size(); ++i) sent[i] = std::to_string(i);
  const std::jthread writer([&] {
    for (const std::string& frame : sent) {
      for (waker_.Clear(); queue_.full(); waker_.Clear()) ASSERT_TRUE(Woken(60'000));
      Push(frame);
    }
  });
  std::vector<std::string> received;
  while (received.size() < sent.size()) {
    const std::vector<std::string> frames = Pop(1min);
    ASSERT_FALSE(frames.empty());
    received.insert(received.end(), frames.begin(), frames.end());
  }
  EXPECT_EQ(received, sent);
}

}  // namespace
}  // namespace vastcdc::postgres
