#include "worker/overview/overview.h"

#include <nlohmann/json.hpp>

#include "common/kube/encoding.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::overview {
namespace {

class OverviewTest : public testing::Test {
 protected:
  kube::Json SummaryAfter(Duration age) {
    evidence_.status = status_.dump();
    return Summarize({.checkpoint_interval = 1s}, evidence_, reported_at_ + age);
  }
  std::string Delays() { return SummaryAfter(1s)["delays"].dump(); }

  const WallTime reported_at_{1'772'326'800s};
  kube::Json status_{{"worker",
                      {{"state", "Streaming"},
                       {"reportedAt", kube::FormatTime(reported_at_)},
                       {"lagSeconds", 0},
                       {"lagBytes", 24}}}};
  Evidence evidence_;
};

TEST_F(OverviewTest, AnOldReportIsNotTakenForThePresent) {
  EXPECT_EQ(SummaryAfter(20s)["state"], "Streaming");
  for (const std::optional<bool> lives : {std::optional<bool>(), std::optional(true)}) {
    evidence_.writer_lives = lives;
    EXPECT_EQ(SummaryAfter(40s)["state"], "Unknown");
    EXPECT_FALSE(SummaryAfter(40s).contains("lagSeconds"));
  }
  evidence_.writer_lives = false;
  EXPECT_EQ(SummaryAfter(1s)["state"], "Stopped");
}

TEST_F(OverviewTest, APositionThatStandsStillIsExplained) {
  using testing::HasSubstr;
  status_["process"]["stillSeconds"] = 12;
  EXPECT_EQ(Delays(), "[]") << "an idle server has a little WAL that is not flushed";
  status_["worker"]["lagBytes"] = 50 << 20;
  EXPECT_THAT(Delays(), HasSubstr("probably receiving a large transaction"));
  status_["worker"]["snapshot"]["tablesLeft"] = 1;
  EXPECT_THAT(Delays(), HasSubstr("waiting for a copy"));
  status_["worker"]["lagSeconds"] = 12;
  EXPECT_THAT(Delays(), HasSubstr("Kafka has yet to take"));
  status_["process"]["stillSeconds"] = 2;
  EXPECT_EQ(Delays(), "[]");
}

TEST_F(OverviewTest, ALargeTransactionIsStillNamedOnceKafkaCountsAsAway) {
  status_["worker"]["state"] = "Retrying";
  status_["process"]["rowsOfTransaction"] = 50'000;
  EXPECT_THAT(Delays(), testing::HasSubstr("50000 rows so far"));
  status_["worker"].erase("lagSeconds");  // The attempt has ended.
  EXPECT_EQ(Delays(), "[]");
}

TEST_F(OverviewTest, TheOperatorsConditionsAreProblems) {
  status_["conditions"] = kube::Json::parse(R"([
      {"type": "Ready", "status": "True", "reason": "Streaming"},
      {"type": "WalWarning", "status": "True", "reason": "WalRetained", "message": "9 GiB"},
      {"type": "InSync", "status": "False", "reason": "VerifyDiffers", "message": "s.t"}])");
  EXPECT_EQ(SummaryAfter(1s)["problems"].dump(), R"(["WalRetained: 9 GiB","VerifyDiffers: s.t"])");
}

TEST_F(OverviewTest, AStatusOfAnyShapeIsSummarized) {
  for (const char* text : {"", "{", "7", R"({"worker":[],"subscriptions":[1],"conditions":{}})",
                           R"({"worker":{"reportedAt":1,"divergedTables":[null]},"process":1})"}) {
    evidence_.status = text;
    EXPECT_EQ(Summarize({}, evidence_, reported_at_)["state"], "Unknown") << text;
  }
}

}  // namespace
}  // namespace vastcdc::overview
