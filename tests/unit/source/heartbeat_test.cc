#include "worker/source/postgres/stream/heartbeat.h"

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Instant kStart = Instant() + 1h;

// A heartbeat that has seen the server's first keepalive, at position 100.
Heartbeat Started(Dialect dialect, Duration server_timeout = 60s, int timeout_factor = 1) {
  Heartbeat heartbeat({dialect, server_timeout, 1min, timeout_factor}, kStart);
  heartbeat.Saw(Keepalive{Lsn(100), false, dialect});
  return heartbeat;
}

// Each as "received/flushed", with a ? if it asks for a reply.
std::vector<std::string> Sent(Heartbeat& heartbeat, Duration after, bool reading = true) {
  std::vector<std::string> sent;
  for (const std::string& frame : heartbeat.Tick(kStart + after, reading)) {
    const bool gauss = frame.size() == 65;
    const auto field = [&](std::size_t offset) {
      ByteReader reader(std::string_view(frame).substr(offset), "a status");
      return gauss ? reader.Read<std::uint64_t, std::endian::little>()
                   : reader.Read<std::uint64_t>();
    };
    sent.push_back(fmt::format("{}/{}{}", field(1), field(gauss ? 17 : 9),
                               frame.at(gauss ? 57 : 33) != 0 ? "?" : ""));
  }
  return sent;
}

std::string WithoutTime(std::string status) {
  return ToHex(status.replace(status.size() == 65 ? 49 : 25, 8, 8, '\0'));
}

TEST(HeartbeatTest, SendsTheRecordedBytesInBothDialects) {
  const std::vector<std::string> recorded = StreamFrames(ReadCapture("feedback"), false);
  Heartbeat gauss = Started(Dialect::kGauss);
  gauss.Confirm(Lsn(0x2AA9008));
  EXPECT_EQ(WithoutTime(gauss.Tick(kStart + 10s, true).at(0)), WithoutTime(recorded.at(0)));

  Heartbeat postgres({.position_interval = 1min}, kStart);
  postgres.Saw(Keepalive{.reply_requested = true});
  EXPECT_EQ(WithoutTime(postgres.Tick(kStart, true).at(0)), WithoutTime(recorded.at(1)));
}

TEST(HeartbeatTest, KeepaliveOverridesTheProbedDialect) {
  Heartbeat heartbeat({.probed = Dialect::kPostgres, .position_interval = 1s}, kStart);
  heartbeat.Saw(ParseFrame(StreamFrames(ReadCapture("feedback"), true).at(0)));
  EXPECT_THAT(heartbeat.Tick(kStart + 1s, true), ElementsAre(testing::SizeIs(65)));
}

TEST(HeartbeatTest, LetsTheServerSpeakFirstForAWhile) {
  Heartbeat heartbeat({.probed = Dialect::kGauss, .position_interval = 100ms}, kStart);
  heartbeat.Confirm(Lsn(5));
  EXPECT_THAT(Sent(heartbeat, 1999ms), IsEmpty());
  EXPECT_THAT(Sent(heartbeat, 2s), ElementsAre("5/5?"));
}

TEST(HeartbeatTest, BeatsWellWithinTheServersTimeout) {
  EXPECT_EQ(Started(Dialect::kGauss, 60s).NextTick(true), kStart + 10s);
  EXPECT_EQ(Started(Dialect::kGauss, 0s).NextTick(true), kStart + 10s);
  Heartbeat heartbeat = Started(Dialect::kGauss, 4s);
  EXPECT_THAT(Sent(heartbeat, 999ms), IsEmpty());
  EXPECT_THAT(Sent(heartbeat, 1s), ElementsAre("100/0?"));
  EXPECT_EQ(heartbeat.NextTick(true), kStart + 2s);
}

TEST(HeartbeatTest, AnswersARequestOnceAndWithoutAskingBack) {
  Heartbeat heartbeat = Started(Dialect::kGauss);
  heartbeat.Saw(Keepalive{Lsn(200), true, Dialect::kGauss});
  heartbeat.Saw(Keepalive{Lsn(150), false, Dialect::kGauss});
  EXPECT_THAT(Sent(heartbeat, 1ms), ElementsAre("200/0"));
  EXPECT_THAT(Sent(heartbeat, 2ms), IsEmpty());
  EXPECT_EQ(heartbeat.NextTick(true), kStart + 10s);
}

TEST(HeartbeatTest, NeverFlushesWhatWasOnlyReceived) {
  Heartbeat heartbeat = Started(Dialect::kGauss);
  heartbeat.Saw(DataFrame{Lsn(900), ""});
  heartbeat.Confirm(Lsn(300));
  heartbeat.Confirm(Lsn(200));
  EXPECT_THAT(Sent(heartbeat, 1ms), ElementsAre("900/300"));
  EXPECT_THAT(Sent(heartbeat, 10s), ElementsAre("900/300?"));
}

TEST(HeartbeatTest, ShowsPostgresAFlushPositionOnceAndWithdrawsIt) {
  Heartbeat heartbeat = Started(Dialect::kPostgres);
  heartbeat.Confirm(Lsn(90));
  EXPECT_THAT(Sent(heartbeat, 1ms), ElementsAre("100/90", "100/0"));
  heartbeat.Confirm(Lsn(90));
  EXPECT_THAT(Sent(heartbeat, 10s), ElementsAre("100/0?"));
}

TEST(HeartbeatTest, GoesOnEachSecondWhileTheQueueIsFull) {
  Heartbeat heartbeat = Started(Dialect::kGauss);
  for (Duration after = 1s; after <= 200s; after += 1s) {
    ASSERT_THAT(Sent(heartbeat, after, false), ElementsAre("100/0?"));
  }
  EXPECT_THAT(Sent(heartbeat, 201s), IsEmpty());
}

TEST(HeartbeatTest, GivesUpOnASilentServer) {
  struct Case {
    Duration server_timeout;
    int timeout_factor;
    Duration limit;
  };
  for (const Case& one : {Case{30s, 1, 30s}, {5s, 1, 15s}, {0s, 1, 60s}, {30s, 4, 120s}}) {
    Heartbeat heartbeat = Started(Dialect::kGauss, one.server_timeout, one.timeout_factor);
    heartbeat.Heard(kStart + 5s);
    EXPECT_EQ(ReasonOf([&] { Sent(heartbeat, 5s + one.limit); }), "no error");
    EXPECT_EQ(ReasonOf([&] { Sent(heartbeat, 5001ms + one.limit); }), "DatabaseSilent");
  }
}

}  // namespace
}  // namespace vastcdc::postgres
