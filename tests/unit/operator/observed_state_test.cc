#include "operator/controller/observed_state.h"

#include "common/db/causes.h"
#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

TEST(ObservedStateTest, DriftIsNoticedButAChangeOfStatusIsNot) {
  Fixture fixture;
  Json& deployment = fixture.resources[OwnedResource::kDeployment];
  deployment["status"]["readyReplicas"] = 1;
  deployment["metadata"]["resourceVersion"] = "9";
  EXPECT_EQ(NextStep(fixture.Input()), std::nullopt);
  deployment["spec"]["replicas"] = 2;
  EXPECT_EQ(NextStep(fixture.Input()), Step::kApplyWorker);
}

TEST(ObservedStateTest, ACheckpointThatMayHoldAPositionCountsAsStarted) {
  const auto started = [](const std::string& text) {
    Fixture fixture;
    fixture.resources[OwnedResource::kCheckpoint]["data"][kCheckpointKey] = text;
    return fixture.Input().stream_started;
  };
  EXPECT_FALSE(Fixture().Input().stream_started);
  EXPECT_FALSE(started(WriteCheckpoint({.epoch = 1})));
  EXPECT_TRUE(started(WriteCheckpoint({.progress = Progress{.offset = {5}}})));
  EXPECT_TRUE(started(WriteCheckpoint({.lost = true})));
  EXPECT_TRUE(started("{damaged"));
}

TEST(ObservedStateTest, ANewPositionIsNoChange) {
  const auto observed = [](std::uint64_t position) {
    Json config_map = BuildCheckpoint({"shop", "orders"}, /*lost=*/false);
    config_map["metadata"]["resourceVersion"] = std::to_string(position);
    config_map["data"][kCheckpointKey] =
        WriteCheckpoint({.progress = Progress{.offset = {position}}});
    return ObserveResource(OwnedResource::kCheckpoint, config_map);
  };
  EXPECT_EQ(observed(5), observed(6));
}

TEST(ObservedStateTest, APodOnADeadNodeIsNotWaitedForForever) {
  Fixture fixture;
  fixture.pods[0]["metadata"]["deletionTimestamp"] = kube::FormatTime(fixture.wall + 30s);
  fixture.Pass(40s);
  EXPECT_TRUE(fixture.Input().has_pods);
  EXPECT_LE(NextReconcile(fixture.Observe(), fixture.state), fixture.now + 5s);
  fixture.Pass(10s);
  EXPECT_FALSE(fixture.Input().has_pods);
}

TEST(ObservedStateTest, AFailedJobBacksOffButAnEditIsCheckedAtOnce) {
  Fixture fixture;
  fixture.Edit({{"timeZone", "+08:00"}});
  fixture.Finish(Job::kVerify, {.failure = Error(db::kDatabaseUnreachable, "refused")});
  EXPECT_NE(NextJob(fixture.Input()), Job::kVerify);
  EXPECT_LE(NextReconcile(fixture.Observe(), fixture.state), fixture.now + 1s);
  fixture.Edit({{"source", {{"port", 5433}}}});
  EXPECT_EQ(NextJob(fixture.Input()), Job::kVerify);
}

TEST(ObservedStateTest, AClaimGrantedForAnOlderSpecDoesNotCount) {
  Fixture fixture;
  fixture.Finish(Job::kVerify, {.claim = SampleClaim()});
  fixture.Edit({{"source", {{"host", "elsewhere"}}}});
  EXPECT_EQ(NextStep(fixture.Input()), std::nullopt);
  EXPECT_EQ(NextJob(fixture.Input()), Job::kVerify);
}

TEST(ObservedStateTest, TheWalLimitHoldsOnlyWhenPassed) {
  Fixture fixture(Json::parse(R"({"source": {"slot": {"walLimit": 1000}}})"));
  fixture.Finish(Job::kMeasure, {.usage = SlotUsage{true, 1000}});
  EXPECT_FALSE(fixture.Input().over_wal_limit);
  fixture.Finish(Job::kMeasure, {.usage = SlotUsage{true, 1001}});
  EXPECT_TRUE(fixture.Input().over_wal_limit);
}

TEST(ObservedStateTest, AMistakeOutsideTheSourceLeavesTheSlotMeasuredAndLimited) {
  for (const char* mistake :
       {R"({"tables": {"include": ["no_schema"]}})", R"({"tables": {"maskKey": {"env": "KEY"}}})",
        R"({"kafka": {"debezium": {}}})"}) {
    SCOPED_TRACE(mistake);
    Fixture fixture(Json::parse(R"({"source": {"slot": {"walLimit": 1000}}})"));
    const std::string slot = fixture.Observe().desired.pipeline->source.slot.name;
    fixture.Edit(Json::parse(mistake));
    fixture.state = {};  // As after a restart.
    ASSERT_EQ(NextJob(fixture.Input()), Job::kMeasure);
    EXPECT_EQ(NextStep(fixture.Input()), std::nullopt);
    EXPECT_EQ(fixture.Observe().desired.pipeline->source.slot.name, slot);

    fixture.Finish(Job::kMeasure, {.usage = SlotUsage{true, 1001}});
    EXPECT_EQ(NextStep(fixture.Input()), Step::kStopWorker);
    fixture.resources[OwnedResource::kDeployment]["spec"]["replicas"] = 0;
    fixture.pods.clear();
    EXPECT_EQ(NextJob(fixture.Input()), Job::kEnforceWalLimit);

    fixture.Finish(Job::kEnforceWalLimit, {.usage = SlotUsage{}});
    EXPECT_EQ(NextStep(fixture.Input()), std::nullopt);
    EXPECT_EQ(fixture.Ready().reason, "InvalidManifest");
  }
}

TEST(ObservedStateTest, OnlyAMistakeInTheSourceHoldsUpADeletion) {
  Fixture fixture;
  fixture.resource["metadata"]["deletionTimestamp"] = kube::FormatTime(fixture.wall);
  fixture.resources.erase(OwnedResource::kDeployment);
  fixture.pods.clear();
  fixture.Edit({{"tables", {{"include", {"no_schema"}}}}});
  EXPECT_EQ(NextJob(fixture.Input()), Job::kDeprovision);
  EXPECT_EQ(fixture.Ready().reason, "Deleting");
  fixture.Edit({{"source", {{"host", "db:5432"}}}});
  EXPECT_EQ(NextJob(fixture.Input()), std::nullopt);
  EXPECT_EQ(fixture.Ready().reason, "InvalidManifest");
}

TEST(MeasureIntervalTest, ShrinksNearAThreshold) {
  constexpr std::uint64_t kGibibyte = 1 << 30U;
  Pipeline pipeline;
  pipeline.source.slot = {.wal_warning = 20 * kGibibyte, .wal_limit = 100 * kGibibyte};
  EXPECT_EQ(MeasureInterval(pipeline, 0), 60s);
  EXPECT_EQ(MeasureInterval(pipeline, 19 * kGibibyte), 32s);
  EXPECT_EQ(MeasureInterval(pipeline, 100 * kGibibyte - 1), 3s);
  pipeline.paused = true;
  EXPECT_EQ(MeasureInterval(pipeline, 0), 300s);
}

}  // namespace
}  // namespace vastcdc::op
