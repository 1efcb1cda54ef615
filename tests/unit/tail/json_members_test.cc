#include "worker/tail/json_members.h"

#include <fmt/core.h>

#include "tests/unit/support/testing.h"
#include "worker/model/json_text.h"

namespace vastcdc::tail {
namespace {

TEST(JsonMembersTest, ValuesKeepTheirText) {
  const JsonMembers expected{
      {"n", "123456789012345678901234567890.10"}, {"o", R"({"a":[1]})"}, {"键", "null"}};
  EXPECT_EQ(
      ParseMembers(R"({"n": 123456789012345678901234567890.10 ,"o":{"a":[1]},"\u952e":null})"),
      expected);
}

TEST(JsonMembersTest, WhatIsNoObjectHasNone) {
  for (const char* text : {"", "null", "[1]", "{", R"({"a":1)", R"({"a" 1})", "{\"\xff\":1}"}) {
    EXPECT_THAT(ParseMembers(text), testing::IsEmpty()) << text;
  }
}

RC_GTEST_PROP(JsonMembersTest, AnyTextIsReadBack, ()) {
  const std::string text = *rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127)) + "键";
  const JsonMembers members = ParseMembers(fmt::format("{{{0}:{0}}}", JsonString(text)));
  RC_ASSERT(PlainTextOf(JsonAt(members, text)) == text);
}

}  // namespace
}  // namespace vastcdc::tail
