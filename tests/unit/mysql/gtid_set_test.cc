#include "worker/source/mysql/decoding/gtid_set.h"

#include <random>
#include <set>

#include "tests/unit/mysql/binlog_bytes.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

GtidSet GtidsOf(const std::string& text) { return GtidSet::Parse(text).value(); }

TEST(MysqlGtidSetTest, WritesOneTextForEachSet) {
  EXPECT_EQ(GtidsOf("3E11FA47-71CA-11E1-9E33-C80AA9429562:7:1-3:4:Tag:2,\n" +
                    fmt::format("{}:9-9223372036854775807", kTestUuid))
                .ToString(),
            fmt::format("{0}:1-4:7:9-9223372036854775807,{0}:tag:2", kTestUuid));
  EXPECT_EQ(GtidsOf("1-2-18446744073709551615, 0-1-5").ToString(),
            "0-1-5,1-2-18446744073709551615");
  EXPECT_TRUE(GtidsOf("").empty());
}

TEST(MysqlGtidSetTest, RefusesOtherTexts) {
  for (const char* rest : {":0", ":2-1", ":1-2-3", ":1-", ":9223372036854775808", "0:1", ":1,0-1-2",
                           ":a-b:1", ":abcdefghijklmnopqrstuvwxyz1234567:1"}) {
    EXPECT_FALSE(GtidSet::Parse(std::string(kTestUuid) + rest)) << rest;
  }
  for (const char* text : {"0-1", "0-1-x", "4294967296-1-1", "0-1-2'", ":"}) {
    EXPECT_FALSE(GtidSet::Parse(text)) << text;
  }
}

TEST(MysqlGtidSetTest, HasTheServersBinaryForms) {
  const std::string uuid = GtidBody(0).substr(1, 16);
  const std::string range = Little(1, 8) + Little(3, 8) + Little(6, 8);
  const std::pair<const char*, std::string> cases[] = {
      {":3-5", Little(1, 8) + uuid + range},
      {":ab:3-5", Unhex("01 010000000000 01") + uuid + Unhex("04 6162") + range}};
  for (const auto& [rest, bytes] : cases) {
    const std::string text = std::string(kTestUuid) + rest;
    EXPECT_EQ(GtidsOf(text).Encode(), bytes);
    EXPECT_EQ(GtidSet::Decode(bytes).ToString(), text);
    ExpectDamageIsSurvived(bytes, GtidSet::Decode);
  }
}

TEST(MysqlGtidSetTest, BehavesAsASetOfNumbers) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    GtidSet set;
    std::set<std::string> members;
    const auto any = [&] {
      return Gtid{kTestUuid + std::string(random() % 2 == 0 ? "" : ":tag"), 1 + random() % 12};
    };
    for (int i = 0; i < 20; ++i) {
      const Gtid gtid = any();
      const GtidSet alone = GtidsOf(gtid.ToString());
      ASSERT_EQ(set.Contains(alone), !members.insert(gtid.ToString()).second);
      i % 2 == 0 ? set.Add(gtid) : set.Merge(alone);
    }
    GtidSet sorted;
    for (const std::string& member : members) sorted.Merge(GtidsOf(member));
    ASSERT_EQ(GtidSet::Decode(set.Encode()).ToString(), sorted.ToString());
  }
}

TEST(MysqlGtidSetTest, ADomainHasAllThatCameBeforeItsLast) {
  GtidSet set = GtidsOf("0-1-5,1-1-2");
  EXPECT_TRUE(set.Contains(GtidsOf("0-2-5")));
  EXPECT_FALSE(set.Contains(GtidsOf("0-1-6")));
  EXPECT_FALSE(set.Contains(GtidsOf("2-1-1")));
  set.Merge(GtidsOf("0-2-4,1-2-3"));
  EXPECT_EQ(set.ToString(), "0-1-5,1-2-3");
}

}  // namespace
}  // namespace vastcdc::mysql
