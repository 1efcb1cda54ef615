#include "operator/controller/subscription_status.h"

#include "operator/controller/condition.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SubscriptionStatusTest : public testing::Test {
 protected:
  SubscriptionStatusTest() { Report("Streaming"); }

  // Returns the events.
  std::vector<std::string> Report(const std::string& state,
                                  const Json& fields = {{"divergedTableCount", 0}}) {
    fixture_.Pass(1s);
    fixture_.Report(fields);
    Json report{{"name", "a"}, {"state", state}};
    if (state == "Suspended") report["error"] = {{"reason", "RuleMismatch"}, {"message", "why"}};
    fixture_.resource["status"]["subscriptions"] = Json::array({report});
    return fixture_.Publish();
  }

  [[nodiscard]] Condition InSync() const { return ReadCondition(fixture_.Condition("InSync")); }
  bool IsStale() { return HasStaleSubscriptions(fixture_.Observe(), fixture_.state); }

  Fixture fixture_{Json::parse(R"({"subscriptions": [{"name": "a"}]})")};
};

TEST_F(SubscriptionStatusTest, ASuspensionIsReportedOnceAndUntilItEnds) {
  EXPECT_THAT(Report("Suspended"), ElementsAre("SubscriptionSuspended"));
  EXPECT_THAT(InSync().message, HasSubstr("a (RuleMismatch): why"));
  EXPECT_EQ(fixture_.Condition("Ready")["status"], "True");
  for (const char* state : {"Starting", "Suspended"}) {
    EXPECT_THAT(Report(state), ElementsAre());
    EXPECT_EQ(InSync().status, "False");
  }
  fixture_.resource["status"].erase("subscriptions");
  EXPECT_THAT(fixture_.Publish(), ElementsAre());
  EXPECT_EQ(InSync().reason, "SubscriptionSuspended");
  EXPECT_THAT(Report("Streaming"), ElementsAre("SubscriptionResumed"));
  EXPECT_EQ(InSync().status, "True");
}

TEST_F(SubscriptionStatusTest, APauseIsNoAlarm) {
  Report("Suspended");
  EXPECT_THAT(Report("Paused"), ElementsAre());
  EXPECT_EQ(InSync().status, "True");
}

TEST_F(SubscriptionStatusTest, ADivergedTableNamesItsSubscription) {
  Report("Copying", Json::parse(R"({"divergedTableCount": 1, "divergedTables": [
      {"table": "public.t", "subscription": "a", "reason": "Copying"}]})"));
  EXPECT_THAT(InSync().message, HasSubstr("public.t in the subscription a (Copying)"));
}

TEST_F(SubscriptionStatusTest, IsStaleOnceTheWorkerIsSilentOrGone) {
  EXPECT_FALSE(IsStale() || OwnStatus(fixture_.resource).contains("subscriptions"));
  fixture_.Pass(kReportTimeout);
  EXPECT_TRUE(IsStale());
  Report("Streaming");
  EXPECT_FALSE(IsStale());
  fixture_.pods.clear();
  EXPECT_TRUE(IsStale());
}

}  // namespace
}  // namespace vastcdc::op
