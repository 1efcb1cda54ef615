#include "worker/cli/verdict_summary.h"

#include <nlohmann/json.hpp>

#include "tests/unit/support/testing.h"

namespace vastcdc::cli {
namespace {

nlohmann::json ParsedSummary(const auto& outcome) {
  const std::string text = SummaryOf(outcome);
  EXPECT_LE(text.size(), kMaxSummaryBytes);
  return nlohmann::json::parse(text);
}

TEST(VerdictSummaryTest, HasTotalsAndNamesButNoKeys) {
  const Verdict verdict{
      .tables = {{.table = {"public", "a"}, .missing = {2, {R"({"id":7})"}}, .extra = {1}},
                 {.table = {"public", "b"}},
                 {.table = {"public", "c"}, .missing = {3}, .differing = {4}},
                 {.table = {"public", "d"}, .obstacle = "It is locked."}}};
  EXPECT_EQ(ParsedSummary(verdict), nlohmann::json::parse(R"({
      "agrees": false, "tableCount": 3, "notComparedTableCount": 1, "differingTableCount": 2,
      "differingTables": ["public.a", "public.c"],
      "missingRows": 5, "extraRows": 1, "differingRows": 4})"));
  EXPECT_EQ(ParsedSummary(Verdict{.tables = {verdict.tables[1]}})["agrees"], true);
}

TEST(VerdictSummaryTest, ATableThatWasNotComparedIsNeitherAgreementNorDifference) {
  nlohmann::json summary = ParsedSummary(
      Verdict{.tables = {{.table = {"public", "a"}}, {.table = {"public", "b"}, .obstacle = "x"}}});
  EXPECT_FALSE(summary.contains("agrees"));
  EXPECT_EQ(summary["error"]["reason"], "VerifyIncomplete");
  EXPECT_THAT(summary["error"].value("message", ""), testing::HasSubstr("public.b"));
}

TEST(VerdictSummaryTest, FitsATerminationMessageWhateverTheNames) {
  const std::string name = std::string(62, '\x01') + "\xff";
  const Verdict verdict{.tables =
                            std::vector(50, TableVerdict{.table = {name, name}, .missing = {1}})};
  nlohmann::json summary = ParsedSummary(verdict);
  EXPECT_EQ(summary["differingTableCount"], 50);
  EXPECT_FALSE(summary["differingTables"].empty());
  EXPECT_EQ(ParsedSummary(Error(kInternalError, "{}", std::string(9000, '"')))["error"]["reason"],
            "InternalError");
}

TEST(VerdictSummaryTest, AFileThatCannotBeWrittenFailsAtOnce) {
  EXPECT_EQ(ReasonOf([] { const SummaryFile file("/dev/null/summary"); }), "SummaryUnwritable");
}

}  // namespace
}  // namespace vastcdc::cli
