#include "worker/source/postgres/stream/read_pacer.h"

#include <gtest/gtest.h>

namespace vastcdc::postgres {
namespace {

struct PacedReads {
  Duration longest_pause{};
  std::size_t unread = 0;
};

// One second of a server that sends so many bytes a millisecond, through a window of 64 KiB.
PacedReads ReadAtPace(ReadPacer pacer, std::size_t per_millisecond) {
  PacedReads reads{.unread = per_millisecond};
  for (Instant now(1h); now < Instant(1h + 1s);) {
    const std::size_t bytes = std::min<std::size_t>(reads.unread, 64 << 10);
    const Duration pause = pacer.PauseAfter(bytes, now);
    const Duration passed = bytes == 0 ? 1ms : pause;
    reads = {std::max(reads.longest_pause, pause),
             reads.unread - bytes + per_millisecond * passed.count()};
    now += passed;
  }
  return reads;
}

TEST(ReadPacer, AddsAMillisecondToAModerateLoad) {
  EXPECT_EQ(ReadAtPace(ReadPacer(true), 1000).longest_pause, 1ms);
}

TEST(ReadPacer, PausesLongerInADrainAndKeepsUp) {
  const PacedReads reads = ReadAtPace(ReadPacer(true), 40'000);
  EXPECT_EQ(reads.longest_pause, 20ms);
  EXPECT_LE(reads.unread, 21U * 40'000);
}

TEST(ReadPacer, PausesBrieflyWhereTheWindowStaysOpen) {
  EXPECT_EQ(ReadAtPace(ReadPacer(false), 40'000).longest_pause, 1ms);
}

}  // namespace
}  // namespace vastcdc::postgres
