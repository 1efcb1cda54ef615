#include "common/spec/characters.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using testing::HasSubstr;
using testing::Optional;

TEST(CharactersTest, NamesTheFirstCodePointThatIsNoLetterDigitOrBracket) {
  EXPECT_EQ(UnexpectedIn("a.*, é订单（１）"), std::nullopt);
  EXPECT_THAT(UnexpectedIn("订单\uFF0Ca\u00A0"), Optional(HasSubstr("U+FF0C \"\uFF0C\"")));
  EXPECT_THAT(UnexpectedIn("a\u00A0"), Optional(HasSubstr("U+00A0")));
  EXPECT_THAT(UnexpectedIn("\U0001F600"), Optional(HasSubstr("U+1F600")));
  EXPECT_THAT(UnexpectedIn("\u2028"), Optional(HasSubstr(R"(U+2028 "\u2028")")));
}

TEST(CharactersTest, AValueMayHoldAnythingButNotEndInAnOddSpaceOrQuote) {
  EXPECT_EQ(UnexpectedAtEnds(" a\u00A0\u201Cb\u3002 "), std::nullopt);
  for (const char* value : {"\u3000a", "a\u200B", "\uFEFFa", "\u2018a", "a\u201D"}) {
    EXPECT_NE(UnexpectedAtEnds(value), std::nullopt) << value;
  }
}

TEST(CharactersTest, InAFileItPassesOverValuesCommentsAndHarmlessTabs) {
  const std::string harmless = "\uFEFFa: b\uFF0Cc\r\n\t# \uFF1A\nd:\te\t\n\t\n";
  EXPECT_EQ(UnexpectedInYaml(harmless, "f"), std::nullopt);
  EXPECT_EQ(UnexpectedInYaml("{\n\t\"a\": 1}", "f"), std::nullopt);
  EXPECT_THAT(
      UnexpectedInYaml(harmless + "g\uFF1Ah\n\ti: j", "f"),
      Optional(testing::StartsWith("f:5: this line holds the unexpected character U+FF1A")));
}

TEST(CharactersTest, BytesThatAreNotUtf8AreNeverQuoted) {
  for (const char* bytes : {"\xED\xBB\xBF", "\xE0\x80\x80", "\xF4\x90\x80\x80", "\xD5\xC5"}) {
    EXPECT_EQ(UnexpectedInYaml(bytes, "f"), std::nullopt);
  }
}

}  // namespace
}  // namespace vastcdc
