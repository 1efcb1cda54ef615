#include "worker/source/postgres/decoding/frames.h"

#include "common/base/text.h"
#include "tests/unit/source/wire.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(FramesTest, ReadsTheRecordedKeepalivesWhateverTheirPaddingHolds) {
  std::vector<std::string> seen;
  for (const std::string& bytes : StreamFrames(ReadCapture("feedback"), true)) {
    const Frame frame = ParseFrame(bytes);
    if (const auto* keepalive = std::get_if<Keepalive>(&frame)) {
      EXPECT_EQ(keepalive->dialect, Dialect::kGauss);
      seen.push_back(keepalive->position.ToString() + (keepalive->reply_requested ? "?" : ""));
    }
  }
  EXPECT_THAT(seen, testing::ElementsAre("0/2AA8C98", "0/2AA8C98", "0/2AA9110", "0/2AA9110",
                                         "0/2AA9180?", "0/2AA91F0", "0/2AA91F0", "0/2AA9008",
                                         "0/2AA91F0", "0/2AA91F0?", "0/2AA9008"));
}

RC_GTEST_PROP(FramesTest, ReadsPostgresKeepalives, (std::uint64_t position, bool reply)) {
  const auto keepalive = std::get<Keepalive>(ParseFrame(wire::Keepalive(position, reply)));
  RC_ASSERT(keepalive.position.offset() == position);
  RC_ASSERT(keepalive.reply_requested == reply);
  RC_ASSERT(keepalive.dialect == Dialect::kPostgres);
}

RC_GTEST_PROP(FramesTest, UnwrapsData, (std::uint64_t lsn, const std::string& message)) {
  const std::string bytes = wire::Data(message, lsn);
  const auto data = std::get<DataFrame>(ParseFrame(bytes));
  RC_ASSERT(data.lsn.offset() == lsn);
  RC_ASSERT(std::string(data.message) == message);
}

TEST(FramesTest, NamesTheTypeAndSizeOfAnUnknownFrame) {
  EXPECT_THAT(ErrorOf([] { (void)ParseFrame("xyz"); }),
              testing::StartsWith("BadMessage: a replication frame of type 0x78 and 3 bytes"));
}

TEST(FramesTest, WritesTheRecordedStatusUpdates) {
  const std::vector<std::string> recorded = StreamFrames(ReadCapture("feedback"), false);
  ASSERT_EQ(recorded.size(), 2);
  EXPECT_EQ(ToHex(WriteStatus(Dialect::kGauss, {Lsn(0x2AA9008), Lsn(0x2AA9008), true},
                              FromServerTime(0x3066D12831FCC))),
            ToHex(recorded[0]));
  EXPECT_EQ(ToHex(WriteStatus(Dialect::kPostgres, {}, FromServerTime(0x3066D12B92C6A))),
            ToHex(recorded[1]));
}

TEST(FramesTest, OnlyTheFlushedPositionReachesTheFieldsThatMoveTheSlot) {
  const StatusUpdate status{Lsn(0xAA), Lsn(0xBB)};
  const WallTime time = FromServerTime(0xCC);
  EXPECT_EQ(ToHex(WriteStatus(Dialect::kPostgres, status, time)),
            "7200000000000000aa00000000000000bb00000000000000bb00000000000000cc00");
  EXPECT_EQ(ToHex(WriteStatus(Dialect::kGauss, status, time)),
            "72aa00000000000000aa00000000000000bb00000000000000bb00000000000000bb00000000000000"
            "0000000000000000cc000000000000000000000000000000");
}

}  // namespace
}  // namespace vastcdc::postgres
