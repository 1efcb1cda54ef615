#include "common/spec/yaml.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string YamlAsJson(const std::string& text) { return ParseYaml(text, "f").at(0).value.dump(); }

std::string YamlError(const std::string& text) {
  return ErrorOf([&] { (void)ParseYaml(text, "f"); });
}

TEST(YamlTest, TypesPlainScalarsAsKubectlDoes) {
  EXPECT_EQ(YamlAsJson("[yes, Off, 'yes', 10, '10', 010, -1.5, 1e3, 10s, 1.2.3, ~, !!str 1]"),
            R"([true,false,"yes",10,"10",8,-1.5,1000.0,"10s","1.2.3",null,"1"])");
}

TEST(YamlTest, WrittenFieldsWinOverMergedOnes) {
  EXPECT_EQ(YamlAsJson("a: &a {p: 1, q: 2}\nb: {q: 3, <<: [*a, {p: 4, r: 5}]}"),
            R"({"a":{"p":1,"q":2},"b":{"p":1,"q":3,"r":5}})");
}

TEST(YamlTest, AnAliasStandsForAnyNodeOfItsOwnDocument) {
  EXPECT_EQ(YamlAsJson("[&k a, &n ~, &m {*k : [*n, '1']}, &o [*m], *o]"),
            R"(["a",null,{"a":[null,"1"]},[{"a":[null,"1"]}],[{"a":[null,"1"]}]])");
  EXPECT_EQ(ParseYaml("[&a 1, *a]\n---\n[0, &b 2, *b]", "f").at(1).value.dump(), "[0,2,2]");
  EXPECT_THAT(YamlError("&a 1\n---\n*a"), HasSubstr("f:3: not valid YAML"));
}

TEST(YamlTest, MergesOnlyOnceAndOnlyWithoutQuotes) {
  EXPECT_EQ(YamlAsJson(R"({"<<": Hash})"), R"({"<<":"Hash"})");
  EXPECT_THAT(YamlError("<<: {a: 1}\n<<: {b: 2}"), HasSubstr("f:2: <<: written twice"));
}

TEST(YamlTest, TabsAroundAPlainValueAreNotPartOfIt) {
  EXPECT_EQ(YamlAsJson("a:\tb\t\nc\t: 1\t# note\nd: 'e\t'"), R"({"a":"b","c":1,"d":"e\t"})");
}

TEST(YamlTest, NestingEndsAtTheStatedLimit) {
  const auto nested = [](int n) { return std::string(n, '[') + "1" + std::string(n, ']'); };
  EXPECT_EQ(YamlError(nested(32)), "no error");
  EXPECT_THAT(YamlError(nested(33)), HasSubstr("nested more than 32 levels deep"));
}

TEST(YamlTest, GivesTheLineOfAFieldOrOfItsNearestAncestor) {
  const YamlDocument document = ParseYaml("# note\na:\n  b:\n    - 1\n    - c: 2\n", "f").at(0);
  EXPECT_EQ(document.LineOf("a.b[1].c"), 5);
  EXPECT_EQ(document.LineOf("a.b[7].d"), 3);
  EXPECT_EQ(document.LineOf("z"), 2);
}

TEST(YamlTest, RefusesWithTheLine) {
  EXPECT_THAT(YamlError("a: 1\na: 2"), StartsWith("InvalidManifest: f:2: a: written twice"));
  EXPECT_THAT(YamlError("a: 1\nb: c: d"), StartsWith("InvalidManifest: f:2: not valid YAML"));
  EXPECT_THAT(YamlError("a: 1\nb: \xD5\xC5"),
              StartsWith("InvalidManifest: f:2: this text is not UTF-8"));
  EXPECT_THAT(YamlError("a: 1\n[b]: 2"),
              StartsWith("InvalidManifest: f:2: a field's name must be text"));
  EXPECT_THAT(YamlError("<<: 1"), StartsWith("InvalidManifest: f:1: << can merge only mappings"));
}

TEST(YamlTest, RefusalIsWholeTextWhateverBytesCausedIt) {
  EXPECT_THAT(YamlError(R"(file: "C:\用户")"), HasSubstr("unknown escape character. Check"));
  EXPECT_THAT(YamlError(std::string("a: b\0\xB0", 6)),
              HasSubstr("unknown escape character. Check"));
  EXPECT_THAT(YamlError(R"("a\0b": 1)"), HasSubstr("f:1: a field's name must be text"));
}

TEST(YamlTest, BoundsWhatASmallTextCanCost) {
  EXPECT_THAT(YamlError(","), HasSubstr("a stray comma"));
  EXPECT_THAT(YamlError("&a [*a]"), HasSubstr("levels deep"));
  EXPECT_THAT(YamlError("&a {<<: *a}"), HasSubstr("levels deep"));
  EXPECT_THAT(YamlError(std::string(20'000, '[')), HasSubstr("f:1: nested more than 32 levels"));
  std::string doubling = "a0: &a0 " + std::string(4000, 'x') + "\n";
  for (int i = 1; i < 30; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(YamlError(doubling), HasSubstr("more than 8388608 bytes, with aliases expanded"));
}

}  // namespace
}  // namespace vastcdc
