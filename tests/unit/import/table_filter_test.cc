#include "worker/import/table_filter.h"

#include <re2/re2.h>

#include "common/base/text.h"
#include "common/spec/table_pattern.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::import {
namespace {

TEST(TableFilterTest, SaysHowWellPatternsFitARegex) {
  using enum Translation::Fit;
  const std::tuple<std::string, Translation::Fit, std::string> cases[] = {
      {R"(.*\..*)", kExact, "*.*"},
      {".*", kExact, "*.*"},
      {".*..*", kExact, "*.*"},
      {R"(^.+\.[^.]+$)", kExact, "*.*"},
      {"Shop.orders", kExact, "shop.orders"},
      {"shop.*", kExact, "shop*.*"},
      {R"((?:a|b)[.]t_?[12])", kExact, "a.t1 a.t2 a.t_1 a.t_2 b.t1 b.t2 b.t_1 b.t_2"},
      {R"(a\.订单?|b\.\*")", kExact, R"(a.订 a.订单 b."*""")"},
      {"orders", kExact, ""},
      {R"(a\.b\.c)", kExact, ""},
      {R"(a\.t_\d+)", kNear, "a.t_*"},
      {R"(a\.t_\d{1,4})", kNear, "a.t_*"},
      {R"(a\.t.+)", kNear, "a.t*"},
      {"shop.order_.*", kNear, "shop.order_*"},
      {R"(a\.(?!tmp).*)", kNone, ""},
      {R"((a)\.\1)", kNone, ""},
      {R"(*\.*)", kNone, ""},
      {R"(a\.(b)", kNone, ""},
      {std::string(2000, '(') + std::string(2000, ')'), kNone, ""}};
  for (const auto& [regex, fit, patterns] : cases) {
    const Translation translation = TranslateRegex(regex);
    EXPECT_EQ(translation.fit, fit) << regex;
    EXPECT_EQ(Join(translation.patterns, " "), patterns) << regex;
  }
  EXPECT_THAT(SplitFilter(R"(a{1,2},,[,]\,b,c)"), testing::ElementsAre("a{1,2}", R"([,]\,b)", "c"));
}

RC_GTEST_PROP(TableFilterTest, AnExactTranslationMatchesWhatTheRegexMatches, ()) {
  const auto some_atoms = [] {
    const auto atom = rc::gen::element<std::string>("a", "B", ".*", ".*", ".+", ".", "(a|b)", "a?",
                                                    "[ab]", "[^.]*", "[^a]", "b{1,2}", "a*", "|");
    return Join(*rc::gen::container<std::vector<std::string>>(*rc::gen::inRange(0, 4), atom), "");
  };
  const std::string regex = some_atoms() + *rc::gen::element<std::string>("\\.", "") + some_atoms();
  const Translation translation = TranslateRegex(regex);
  RC_PRE(translation.fit == Translation::Fit::kExact);
  TableSelection selection;
  for (const std::string& pattern : translation.patterns) {
    selection.include.push_back(TablePattern::Parse(pattern).value());
  }
  const RE2 oracle("(?i)" + regex);
  const std::string names[] = {"a", "b", "c", "aa", "ab", "BA", "bb", "ac", "cb", "abb", "cab"};
  for (const std::string& schema : names) {
    for (const std::string& table : names) {
      const std::string name = fmt::format("{}.{}", schema, table);
      if (selection.Selects({schema, table}) != RE2::FullMatch(name, oracle)) {
        RC_FAIL(fmt::format("{} and {}", regex, name));
      }
    }
  }
}

}  // namespace
}  // namespace vastcdc::import
