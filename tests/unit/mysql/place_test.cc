#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

constexpr std::uint64_t kFourGigabytes = 1ULL << 32U;

Event EventEndingAt(std::uint64_t end, std::uint32_t size, EventType type = EventType::kWriteRows) {
  return {type, kTestTime, kTestServerId, size, static_cast<std::uint32_t>(end)};
}

TEST(MysqlPlaceTest, ATokenReadsBackTheSame) {
  for (const char* token :
       {"a b:c.000001:5000000000 server=4294967295 created=0",
        "b.1:4 server=1 created=2 gtids=", "b.1:4 server=1 created=2 gtids=0-1-2,1-1-3 seek=once",
        "b.2:4 server=1 created=2 gtids=0-1-2 seek=gtids prepared=b.1:300@9000000000"}) {
    EXPECT_EQ(Place::Parse(token).ToString(), token);
  }
}

TEST(MysqlPlaceTest, RefusesOtherTokens) {
  for (const char* token :
       {"", "16/B374D848", "b.1:4", ":4 server=1 created=2", "b.1:4 server=4294967296 created=2",
        "b.1:4 server=1 created=2 gtids=x", "b.1:4 server=1 created=2 prepared=b.1:4"}) {
    EXPECT_EQ(ReasonOf([&] { std::ignore = Place::Parse(token); }), "CheckpointDamaged") << token;
  }
}

TEST(MysqlPlaceTest, CountsOnWherePositionsWrap) {
  FileStarts starts;
  PlaceFollower follower(PlaceInFirstFile(kFourGigabytes - 100), starts);
  constexpr std::uint32_t kSize = 1 << 30;
  // One of the ends is exactly zero.
  for (const std::uint64_t first : {kFourGigabytes + 50, 3 * kFourGigabytes}) {
    for (std::uint64_t end = first; end <= first + kFourGigabytes + 3ULL * kSize; end += kSize) {
      follower.Pass(EventEndingAt(end, static_cast<std::uint32_t>(end - follower.sequence())));
      ASSERT_EQ(follower.place().at.position, end);
    }
  }
}

TEST(MysqlPlaceTest, ResumesPastFourGigabytesFromTheStartOfTheFile) {
  BinlogPlayback dump(PlaceInFirstFile(kFourGigabytes + 500));
  dump.Rotate();
  const auto insert = [&](int id, std::uint64_t start) {
    dump.Take(EventBytes(EventType::kGtid, GtidBody(id), start + 44));
    dump.Take(EventBytes(EventType::kQuery, QueryBody("BEGIN")));
    dump.Take(EventBytes(EventType::kTableMap, TableMapBody("t", "\x03")));
    dump.Take(EventBytes(EventType::kWriteRows, RowsBody(1, '\0' + Little(id, 4))));
    dump.Take(EventBytes(EventType::kXid, Little(1, 8), start + 500));
  };
  for (int id = 1; id <= 4; ++id) insert(id, id * kFourGigabytes / 4);
  insert(5, kFourGigabytes + 500);
  EXPECT_THAT(dump.transactions(), testing::ElementsAre("+t 5"));
  EXPECT_EQ(dump.end().sequence, kFourGigabytes + 1000);
}

// MariaDB 11.4 has none within a transaction, and does not send all of its events.
TEST(MysqlPlaceTest, CountsSizesWhereEventsHaveNoPosition) {
  FileStarts starts;
  PlaceFollower follower(PlaceInFirstFile(1000), starts);
  follower.Pass(EventEndingAt(0, 80, EventType::kFormatDescription));
  follower.Pass(EventEndingAt(0, 30));
  follower.Pass(EventEndingAt(0, 40));
  EXPECT_EQ(follower.sequence(), 1070U);
  follower.Pass(EventEndingAt(1200, 31, EventType::kXid));
  EXPECT_EQ(follower.sequence(), 1200U);
}

TEST(MysqlPlaceTest, AHeartbeatMovesItOnlyForwardInItsFile) {
  FileStarts starts;
  PlaceFollower follower(PlaceInFirstFile(1000), starts);
  const auto after = [&](const char* file, std::uint32_t end) {
    follower.Pass({.type = EventType::kHeartbeat, .size = 32, .end = end, .body = file});
    return follower.sequence();
  };
  EXPECT_EQ(after("binlog.000001", 900), 1000U);
  EXPECT_EQ(after("binlog.000002", 2000), 1000U);
  EXPECT_EQ(after("binlog.000001", 3'000'000'000), 3'000'000'000U);
}

TEST(MysqlPlaceTest, TellsAnotherServersFileOfTheSameName) {
  for (const auto field : {&Event::server_id, &Event::time}) {
    FileStarts starts;
    PlaceFollower follower(PlaceInFirstFile(), starts);
    Event first = EventEndingAt(120, 116, EventType::kFormatDescription);
    ++(first.*field);
    EXPECT_EQ(ReasonOf([&] { follower.Pass(first); }), "Reconnecting");
  }
}

TEST(MysqlPlaceTest, ATransactionWithoutAGtidEndsTheSet) {
  FileStarts starts;
  PlaceFollower follower(Place::Parse("b.1:4 server=1 created=2 gtids=0-1-2 seek=gtids"), starts);
  follower.PassTransaction(std::nullopt);
  EXPECT_EQ(follower.place().ToString(), "b.1:4 server=1 created=2");
}

}  // namespace
}  // namespace vastcdc::mysql
