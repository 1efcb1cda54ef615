#include "operator/controller/verify_status.h"

#include "common/kube/encoding.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

// The fixture's clock starts at 2027-01-15T08:00:00Z.
class VerifyStatusTest : public testing::Test {
 protected:
  VerifyStatusTest() { fixture_.Publish(); }

  Json Status() {
    fixture_.Publish();
    return ValueAt(fixture_.resource, {"status", "verify"});
  }

  Fixture fixture_{Json::parse(R"({"verify": {"schedule": "30 * * * *"}})")};
};

TEST_F(VerifyStatusTest, AResultIsRecordedOnceAndOutlastsItsPod) {
  fixture_.EndVerify(SampleSummary(3));
  EXPECT_THAT(fixture_.Publish(), testing::ElementsAre("VerifyDiffers"));
  const Json expected = Json::parse(R"({
      "schedule": "30 * * * *", "nextTime": "2027-01-15T08:30:00Z", "time": "2027-01-15T08:00:01Z",
      "agrees": false, "tableCount": 2, "notComparedTableCount": 0, "differingTableCount": 1,
      "differingTables": ["public.t"], "missingRows": 3, "extraRows": 0, "differingRows": 0})");
  EXPECT_EQ(Status(), expected);
  fixture_.pods.pop_back();
  EXPECT_THAT(fixture_.Publish(), testing::IsEmpty());
  EXPECT_EQ(Status(), expected);
}

TEST_F(VerifyStatusTest, RunsThatEndedWhileNoOperatorLedCountInOrder) {
  fixture_.EndVerify(SampleSummary(3));
  fixture_.EndVerify(R"({"error": {"reason": "WorkerBehind", "message": "it stands"}})");
  std::ranges::reverse(fixture_.pods);
  EXPECT_THAT(fixture_.Publish(), testing::ElementsAre("VerifyDiffers", "WorkerBehind"));
  EXPECT_EQ(Status()["missingRows"], 3);
  EXPECT_EQ(Status()["error"]["message"], "it stands");

  fixture_.EndVerify(SampleSummary(0));
  EXPECT_EQ(Status()["agrees"], true);
  EXPECT_FALSE(Status().contains("error") || Status().contains("differingTables"));
}

TEST_F(VerifyStatusTest, SaysWhyAPodDied) {
  for (const char* message : {"", "{\"agr", R"({"agrees": true})", "[]"}) {
    fixture_.EndVerify(message);
    EXPECT_EQ(Status()["error"]["reason"], "VerifyFailed") << message;
  }
  fixture_.EndVerify("");
  fixture_.pods.back()["status"]["containerStatuses"][0]["state"]["terminated"]["reason"] =
      "OOMKilled";
  EXPECT_EQ(Status()["error"]["reason"], "VerifyOutOfMemory");

  fixture_.EndVerify("");
  fixture_.pods.back()["status"] = {{"phase", "Failed"}, {"reason", "Evicted"}};
  EXPECT_THAT(kube::TextAt(Status(), {"error", "message"}), testing::HasSubstr("(Evicted)"));
}

TEST_F(VerifyStatusTest, APodOfVerifyIsNoWorkerAndHasNoResultWhileItRuns) {
  fixture_.pods.clear();
  fixture_.EndVerify("");
  fixture_.pods.back()["status"] = {{"phase", "Running"}};
  EXPECT_FALSE(fixture_.Input().has_pods);
  EXPECT_FALSE(Status().contains("error"));
}

TEST_F(VerifyStatusTest, TheResultOfADeletedNamesakeIsIgnored) {
  fixture_.EndVerify(SampleSummary(3));
  fixture_.resource["metadata"]["creationTimestamp"] = kube::FormatTime(fixture_.wall + 1s);
  EXPECT_FALSE(Status().contains("agrees"));
}

TEST_F(VerifyStatusTest, TheNextTimeMovesOnlyWithARunOrAnEdit) {
  fixture_.Pass(5h);
  EXPECT_EQ(Status()["nextTime"], "2027-01-15T08:30:00Z");
  fixture_.EndVerify("");
  EXPECT_EQ(Status()["nextTime"], "2027-01-15T13:30:00Z");
  fixture_.Edit({{"verify", {{"schedule", "@daily"}}}});
  EXPECT_EQ(Status()["nextTime"], "2027-01-16T00:00:00Z");
  fixture_.Edit({{"verify", {{"schedule", "nightly"}}}});
  EXPECT_EQ(Status()["nextTime"], "2027-01-16T00:00:00Z");
  fixture_.Edit({{"paused", true}});
  EXPECT_FALSE(Status().contains("nextTime"));
  fixture_.Pass(48h);
  fixture_.Edit({{"paused", false}});
  EXPECT_EQ(Status()["nextTime"], "2027-01-18T00:00:00Z");
  fixture_.Edit({{"verify", nullptr}});
  EXPECT_EQ(Status(), nullptr);
}

TEST_F(VerifyStatusTest, TheCronJobFollowsTheSpec) {
  EXPECT_EQ(NextStep(fixture_.Input()), std::nullopt);
  fixture_.resources[OwnedResource::kCronJob]["spec"]["suspend"] = true;
  EXPECT_EQ(NextStep(fixture_.Input()), Step::kApplyCronJob);
  fixture_.Edit({{"verify", nullptr}});
  fixture_.resources.erase(OwnedResource::kCronJob);
  EXPECT_EQ(NextStep(fixture_.Input()), Step::kDeleteCronJob) << "its rights remain";
}

}  // namespace
}  // namespace vastcdc::op
