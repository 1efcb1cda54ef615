#include "worker/sink/kafka/ack_window.h"

#include <algorithm>

#include "tests/unit/support/testing.h"

namespace vastcdc::kafka {
namespace {

// Zero if there is none.
std::uint64_t DurableAt(AckWindow& window) {
  return window.TakeDurable().value_or(Progress()).offset.sequence;
}

// Sends a transaction of one record, and returns the count that its acknowledgement lowers.
std::uint64_t& SendOne(AckWindow& window, std::uint64_t position) {
  std::uint64_t& counter = ++window.counter();
  window.Mark({.offset = {position}});
  return counter;
}

TEST(AckWindowTest, IdlePositionIsDurableAtOnceAndReportedOnce) {
  AckWindow window;
  window.Mark({.offset = {1}});
  EXPECT_EQ(DurableAt(window), 1);
  EXPECT_EQ(DurableAt(window), 0);
  EXPECT_FALSE(window.has_mark());
}

TEST(AckWindowTest, NeitherALaterAckNorAKeepalivePassesAnEarlierRecord) {
  AckWindow window;
  std::uint64_t& first = SendOne(window, 1);
  EXPECT_EQ(DurableAt(window), 0);
  --SendOne(window, 2);
  window.Mark({.offset = {3}});
  EXPECT_EQ(DurableAt(window), 0);
  EXPECT_TRUE(window.has_mark());
  --first;
  EXPECT_EQ(DurableAt(window), 3);
}

TEST(AckWindowTest, AdvancesThoughSomeRecordIsAlwaysInFlight) {
  AckWindow window;
  std::uint64_t* earlier = &SendOne(window, 1);
  EXPECT_EQ(DurableAt(window), 0);
  for (std::uint64_t position = 2; position < 10; ++position) {
    --*std::exchange(earlier, &SendOne(window, position));
    EXPECT_EQ(DurableAt(window), position - 1);
  }
}

RC_GTEST_PROP(AckWindowTest, NeverPassesARecordInFlightAndEndsAtTheLastMark,
              (const std::vector<std::uint8_t>& steps)) {
  AckWindow window;
  std::uint64_t mark = 0;
  std::uint64_t durable = 0;
  // The mark before each record, oldest first, and the record's count.
  std::vector<std::pair<std::uint64_t, std::uint64_t*>> in_flight;
  for (const std::uint8_t step : steps) {
    if (step % 4 == 0) {
      in_flight.emplace_back(mark, &++window.counter());
    } else if (step % 4 == 1) {
      window.Mark({.offset = {++mark}});
    } else if (step % 4 == 2 && !in_flight.empty()) {
      const auto acked = in_flight.begin() + step / 4 % std::ssize(in_flight);
      --*acked->second;
      in_flight.erase(acked);
    } else if (const std::uint64_t further = DurableAt(window)) {
      RC_ASSERT(further > durable);
      RC_ASSERT(further <= (in_flight.empty() ? mark : in_flight.front().first));
      durable = further;
    }
  }
  for (const auto& record : in_flight) --*record.second;
  durable = std::max(durable, DurableAt(window));
  RC_ASSERT(durable == mark);
}

}  // namespace
}  // namespace vastcdc::kafka
