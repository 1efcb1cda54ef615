#include "worker/source/postgres/decoding/pgoutput.h"

#include "common/base/text.h"
#include "tests/unit/source/wire.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

using namespace std::string_literals;

std::string ReasonOfDecoding(const std::string& message) {
  return ReasonOf([&] { (void)PgoutputDecoder().Decode(message); });
}

template <typename T>
T Decoded(const std::string& message) {
  return std::get<T>(PgoutputDecoder().Decode(message));
}

// The captures hold only the first of these.
std::vector<std::string> IgnoredMessages() {
  return {"Y\0\0\x44\x58public\0mood\0"s, "O\0\0\0\0\0\0\0\1origin\0"s,
          "L\1\0\0\0\0\0\0\0\1"s + "deparse\0\0\0\0\0\0\0\0\2{}"s, "Shost=a,b port=1,2\0"s};
}

TEST(PgoutputTest, BeginHasThreeLengths) {
  const std::string head = *FromHex("4200000001000000020000000000000003");
  const BeginMessage expected{Lsn(0x100000002), WallTime(946'684'800'000'003us), 0xFFFFFFFE};
  EXPECT_EQ(Decoded<BeginMessage>(head + *FromHex("fffffffe")), expected);
  EXPECT_EQ(Decoded<BeginMessage>(head + *FromHex("00000000fffffffe")), expected);
  EXPECT_EQ(Decoded<BeginMessage>(head + *FromHex("00000005000000060000000000000009")).xid,
            0x500000006);
}

TEST(PgoutputTest, PassesOverMessagesThatChangeNoRow) {
  for (const std::string& message : IgnoredMessages()) {
    EXPECT_TRUE(std::holds_alternative<IgnoredMessage>(PgoutputDecoder().Decode(message)));
  }
}

TEST(PgoutputTest, MessagesThatWereNotRecordedAreRefusedWhenCutShort) {
  std::vector<std::string> messages = IgnoredMessages();
  messages.insert(messages.end(),
                  {wire::Begin(1), wire::Update(1, {}, {"1", "SAME"}), wire::Truncate({1, 2})});
  for (const std::string& message : messages) {
    for (std::size_t size = 0; size < message.size(); ++size) {
      EXPECT_EQ(ReasonOfDecoding(message.substr(0, size)), "BadMessage") << message[0] << size;
    }
  }
}

TEST(PgoutputTest, RefusesWhatItDoesNotKnow) {
  const std::vector<std::pair<const char*, std::string>> cases{
      {"a logical message", "M\0"s},
      {"a binary value", "I\0\0\0\1N\0\1b\0\0\0\1x"s},
      {"an insert with an old row", "I\0\0\0\1K\0\0N\0\0"s},
      {"a delete with a new row", "D\0\0\0\1N\0\0"s},
      {"an update with two old rows", "U\0\0\0\1K\0\0O\0\0N\0\0"s},
      {"a length of 4 GB", "I\0\0\0\1N\0\1t\xFF\xFF\xFF\xFFx"s},
      {"four billion tables", "T\xFF\xFF\xFF\xFF\0\0\0\0\1"s},
      {"a time past the clock's end", wire::Begin(1, 1, 0x7FFFFFFFFFFFFFFF)},
  };
  for (const auto& [what, message] : cases) {
    EXPECT_EQ(ReasonOfDecoding(message), "BadMessage") << what;
  }
}

RC_GTEST_PROP(PgoutputTest, ReadsAnyRow, (db::Oid table, const wire::Cells& cells)) {
  RC_PRE(std::ranges::count(cells, "NULL") + std::ranges::count(cells, "SAME") == 0);
  const std::string message = wire::Delete(table, cells);
  PgoutputDecoder decoder;
  const auto row = std::get<RowMessage>(decoder.Decode(message));
  wire::Cells read;
  for (const Value& value : row.old_row.value()) read.emplace_back(value.text);
  RC_ASSERT(row.relation == table);
  RC_ASSERT(read == cells);
}

RC_GTEST_PROP(PgoutputTest, ReadsAnyRelation,
              (db::Oid oid, const std::string& name, std::int32_t modifier, bool marked)) {
  const RelationMessage relation{oid, {"s", name}, 'i', {{name, marked, ~oid, modifier}, {"b"}}};
  RC_ASSERT(Decoded<RelationMessage>(wire::Relation(relation)) == relation);
}

RC_GTEST_PROP(PgoutputTest, DamageIsDecodedOrABadMessage, (std::uint8_t place, char byte)) {
  for (std::string message : {wire::Relation(wire::Table(1)), wire::Truncate({1, 2}),
                              wire::Update(1, {"1", "NULL"}, {"22", "SAME"})}) {
    message[place % message.size()] = byte;
    const std::string reason = ReasonOfDecoding(message);
    RC_ASSERT(reason == "no error" || reason == "BadMessage");
  }
}

}  // namespace
}  // namespace vastcdc::postgres
