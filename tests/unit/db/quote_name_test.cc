#include <algorithm>

#include "common/db/postgres/client/database.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

TEST(QuoteNameTest, EscapesOnlyNamesThatHaveControlCharacters) {
  EXPECT_EQ(QuoteName(R"(订单 "a"\b)"), R"("订单 ""a""\b")");
  EXPECT_EQ(QuoteName("a\n\"b\\\x1b[2J\x7f"), R"(U&"a\000A""b\\\001B[2J\007F")");
  EXPECT_EQ(QuoteName("\u009b\u00a0\u2028"), "U&\"\\009B\u00a0\\2028\"");
  EXPECT_EQ(QuoteName(TableName{"s", "t\r"}), R"("s".U&"t\000D")");
}

RC_GTEST_PROP(QuoteNameTest, LeavesNoControlCharacter, (const std::string& name)) {
  RC_ASSERT(
      std::ranges::none_of(QuoteName(name), [](unsigned char c) { return c < ' ' || c == 0x7F; }));
}

}  // namespace
}  // namespace vastcdc::db
