#include "common/base/backoff.h"
#include "common/base/bytes.h"
#include "common/base/file.h"
#include "common/base/postgres/lsn.h"
#include "common/base/table_name.h"
#include "common/base/text.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using testing::HasSubstr;

TEST(ErrorTest, GivesReasonDetailAndRemedy) {
  const Error error({"Broken", Recovery::kRetry, "Fix it."}, "saw {}\n", 3);
  EXPECT_STREQ(error.what(), "Broken: saw 3. Fix it.");
  EXPECT_EQ(error.message(), "saw 3. Fix it.");
}

TEST(BackoffTest, DoublesToItsLimitAndStartsOver) {
  Backoff backoff(100ms, 400ms);
  for (const int full : {100, 200, 400, 400}) {
    EXPECT_THAT(backoff.Next().count(),
                testing::AllOf(testing::Ge(full * 3 / 4), testing::Le(full)));
  }
  backoff.Reset();
  EXPECT_LE(backoff.Next(), 100ms);
}

TEST(LsnTest, AcceptsOnlyTheServersForm) {
  EXPECT_EQ(Lsn::Parse("16/B374D848"), Lsn(0x16B374D848));
  for (const char* bad : {"", "16", "/1", "1/", "1/100000000", "-1/0", "1/2/3", " 1/2", "0x1/2"}) {
    EXPECT_EQ(Lsn::Parse(bad), std::nullopt) << bad;
  }
}

RC_GTEST_PROP(LsnTest, ReadsWhatItPrints, (std::uint64_t offset)) {
  RC_ASSERT(Lsn::Parse(Lsn(offset).ToString()).value().offset() == offset);
}

RC_GTEST_PROP(BytesTest, ReadsWhatWasWrittenInEitherOrder,
              (std::uint32_t big, std::uint64_t little)) {
  std::string bytes;
  AppendInteger(bytes, big);
  AppendInteger<std::uint64_t, std::endian::little>(bytes, little);
  ByteReader reader(bytes, "test");
  RC_ASSERT(reader.Read<std::uint32_t>() == big);
  RC_ASSERT((reader.Read<std::uint64_t, std::endian::little>()) == little);
}

TEST(BytesTest, NeverReadsPastTheEnd) {
  EXPECT_EQ(ByteReader("\x01\x02", "test").Read<std::uint16_t>(), 0x0102);
  EXPECT_EQ(ReasonOf([] { ByteReader("abc", "test").Read<std::uint32_t>(); }), "BadMessage");
  EXPECT_EQ(ReasonOf([] { ByteReader("abc", "test").TakeString(); }), "BadMessage");
  EXPECT_EQ(ReasonOf([] { ByteReader("abc", "test").ExpectEnd(); }), "BadMessage");
}

TEST(TextTest, TellsUtf8FromOtherBytes) {
  for (const char* good : {"", "plain ascii text", "张三", "12345678😀", "\xF4\x8F\xBF\xBF"}) {
    EXPECT_TRUE(IsUtf8(good)) << good;
  }
  for (const char* bad : {"\xD5\xC5", "12345678\x80", "\xC0\x80", "\xE0\x80\x80", "\xED\xA0\x80",
                          "\xF4\x90\x80\x80", "\xE5\xBC"}) {
    EXPECT_FALSE(IsUtf8(bad)) << ToHex(bad);
  }
}

RC_GTEST_PROP(TextTest, HexRoundTrips, (const std::string& bytes)) {
  RC_ASSERT(FromHex(ToHex(bytes)).value() == bytes);
}

TEST(TextTest, SuggestsOnlyCloseNames) {
  const std::vector<std::string> names{"host", "port", "password"};
  EXPECT_EQ(NearestName("pasword", names), "password");
  EXPECT_EQ(NearestName("HOST", names), "host");
  EXPECT_EQ(NearestName("colour", names), std::nullopt);
}

TEST(TableNameTest, QuotesOnlyWhereNeeded) {
  EXPECT_EQ((TableName{"public", "a.\"B"}).ToString(), R"(public."a.""B")");
}

TEST(FileTest, ReplacesReadsAndKeepsToItsLimit) {
  const ScratchFolder folder;
  const std::string path = folder.Write("file", "a long first version");
  ReplaceFile(path, "second", kInternalError);
  EXPECT_EQ(ReadFile(path, 6, kInternalError), "second");
  EXPECT_THAT(ErrorOf([&] { (void)ReadFile(path, 5, kInternalError); }), HasSubstr("limit of 5"));
  EXPECT_EQ(ReadFile(path + "-missing", 5, kInternalError), std::nullopt);
}

}  // namespace
}  // namespace vastcdc
