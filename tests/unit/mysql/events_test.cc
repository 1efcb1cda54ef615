#include "worker/source/mysql/decoding/events.h"

#include <zlib.h>

#include "common/base/compression.h"
#include "tests/unit/mysql/binlog_bytes.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> BodiesInPayload(std::string_view payload) {
  std::vector<std::string> bodies;
  UnpackPayload({.body = payload}, [&](const Event& inner) { bodies.emplace_back(inner.body); });
  return bodies;
}

TEST(MysqlEventsTest, AChecksumCatchesEveryChangedByte) {
  std::string bytes = EventBytes(EventType::kXid, "12345678crc!", 400);
  bytes.resize(bytes.size() - 4);
  bytes += Little(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), 4);
  EventReader reader;
  std::ignore = reader.Read(EventBytes(EventType::kFormatDescription, FormatBody(true)));
  EXPECT_THAT(reader.Read(bytes), testing::FieldsAre(EventType::kXid, kTestTime, kTestServerId,
                                                     bytes.size(), 400, 0, "12345678"));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_EQ(ReasonOf([&] { std::ignore = reader.Read(damaged); }), "BadMessage") << at;
  }
  std::ignore = reader.Read(EventBytes(EventType::kFormatDescription, FormatBody(false)));
  EXPECT_EQ(reader.Read(bytes).body.size(), 12U);
}

TEST(MysqlEventsTest, ReadsEachKindOfGtid) {
  using enum EventType;
  const auto parse = [](EventType type, const std::string& body) {
    ExpectDamageIsSurvived(body, [&](std::string_view bytes) {
      std::ignore = ParseGtid({.type = type, .body = bytes});
    });
    return ParseGtid({.type = type, .server_id = 7, .body = body});
  };
  const GtidEvent plain = parse(kGtid, GtidBody(5) + Little(0, 17) + Little(1ULL << 55U | 99U, 14));
  EXPECT_EQ(plain.gtid.value().ToString(), fmt::format("{}:5", kTestUuid));
  EXPECT_EQ(plain.committed_at, WallTime(std::chrono::microseconds(99)));
  EXPECT_FALSE(parse(kAnonymousGtid, GtidBody(0)).gtid);
  const GtidEvent mariadb = parse(kMariadbGtid, Little(9, 8) + Little(2, 4) + Little(64, 1));
  EXPECT_EQ(mariadb.gtid.value().ToString(), "2-7-9");
  EXPECT_TRUE(mariadb.begins && mariadb.is_xa);
  const GtidEvent tagged = parse(kTaggedGtid, Unhex("020000 0000 02") + std::string(16, '\x22') +
                                                  Unhex("04 b104 06 04 4162 0800 0a00 0c c6"));
  EXPECT_EQ(tagged.gtid.value().ToString(), "11111111-1111-1111-1111-111111111111:ab:150");
  EXPECT_EQ(tagged.committed_at, plain.committed_at);
}

TEST(MysqlEventsTest, TakesTheLastEntryOfADomainInAGtidList) {
  const std::string body = Little(2, 4) + Little(0, 4) + Little(1, 4) + Little(9, 8) +
                           Little(0, 4) + Little(2, 4) + Little(8, 8);
  EXPECT_EQ(ParseEarlierGtids({.type = EventType::kGtidList, .body = body}).ToString(), "0-2-8");
}

TEST(MysqlEventsTest, RefusesAFileNameThatCouldNotBeStored) {
  for (const char* name : {"", "caf\xE9.000002"}) {
    const std::string body = Little(4, 8) + name;
    EXPECT_EQ(ReasonOf([&] { std::ignore = ParseRotate({.body = body}); }), "BadMessage");
  }
}

TEST(MysqlEventsTest, ReadsAQueryWhetherItIsCompressedOrNot) {
  const std::string compressed = QueryBody(Unhex("8101 789c730400 00420042"), 28);
  std::string scratch;
  const auto parse = [&](std::string_view body) {
    return ParseQuery({.type = EventType::kCompressedQuery, .body = body}, scratch);
  };
  ExpectDamageIsSurvived(compressed, parse);
  EXPECT_THAT(parse(compressed), testing::FieldsAre("shop", "A", 0U, 28, 45));
  const std::string plain = QueryBody("B");
  EXPECT_EQ(ParseQuery({.type = EventType::kQuery, .body = plain}, scratch).sql, "B");
}

TEST(MysqlEventsTest, TakesNoMemoryForASizeThatIsOnlyClaimed) {
  std::string scratch;
  EXPECT_EQ(ReasonOf([&] { std::ignore = Inflate(Unhex("84 3fffffff 789c"), scratch); }),
            "BadMessage");
  EXPECT_LT(scratch.capacity(), 100U);
}

TEST(MysqlEventsTest, UnpacksAPayloadWithOrWithoutCompression) {
  const std::string large(200'000, 'x');
  const std::string events = EventBytes(EventType::kQuery, large) + EventBytes(EventType::kXid, "");
  EXPECT_THAT(BodiesInPayload(Unhex("020100 00") + Compress(events)), ElementsAre(large, ""));
  EXPECT_THAT(BodiesInPayload(Unhex("0203fcff00 00") + events), ElementsAre(large, ""));
  ExpectDamageIsSurvived(Unhex("020100 00") + Compress(EventBytes(EventType::kXid, "12")),
                         BodiesInPayload);
}

TEST(MysqlEventsTest, RefusesAPayloadThatIsCutShortOrNested) {
  const auto refusal = [](const std::string& events) {
    return ErrorOf([&] { BodiesInPayload('\0' + Compress(events)); });
  };
  const std::string event = EventBytes(EventType::kXid, "12");
  for (std::size_t size = 1; size < event.size(); ++size) {
    EXPECT_THAT(refusal(event + event.substr(0, size)), HasSubstr("cut short"));
  }
  EXPECT_THAT(refusal(EventBytes(EventType::kTransactionPayload, "")), HasSubstr("twice"));
}

}  // namespace
}  // namespace vastcdc::mysql
