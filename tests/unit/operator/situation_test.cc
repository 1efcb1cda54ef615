#include "operator/situation.h"

#include "common/db/causes.h"
#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"
#include "tests/unit/operator/scene.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

TEST(SituationTest, DriftIsNoticedButAChangeOfStatusIsNot) {
  Scene scene;
  Json& deployment = scene.parts[Part::kDeployment];
  deployment["status"]["readyReplicas"] = 1;
  deployment["metadata"]["resourceVersion"] = "9";
  EXPECT_EQ(NextStep(scene.Seen()), std::nullopt);
  deployment["spec"]["replicas"] = 2;
  EXPECT_EQ(NextStep(scene.Seen()), Step::kApplyWorker);
}

TEST(SituationTest, ACheckpointThatMayHoldAPositionCountsAsBegun) {
  const auto begun = [](const std::string& text) {
    Scene scene;
    scene.parts[Part::kCheckpoint]["data"][kCheckpointKey] = text;
    return scene.Seen().stream_begun;
  };
  EXPECT_FALSE(Scene().Seen().stream_begun);
  EXPECT_FALSE(begun(WriteCheckpoint({.epoch = 1})));
  EXPECT_TRUE(begun(WriteCheckpoint({.progress = Progress{.position = Lsn(5)}})));
  EXPECT_TRUE(begun(WriteCheckpoint({.lost = true})));
  EXPECT_TRUE(begun("{damaged"));
}

TEST(SituationTest, ANewPositionLooksTheSameOnceTrimmed) {
  const auto trimmed = [](std::uint64_t position) {
    Json config_map = BuildCheckpoint({"shop", "orders"}, /*lost=*/false);
    config_map["metadata"]["resourceVersion"] = std::to_string(position);
    config_map["data"][kCheckpointKey] =
        WriteCheckpoint({.progress = Progress{.position = Lsn(position)}});
    TrimPart(Part::kCheckpoint, config_map);
    return config_map;
  };
  EXPECT_EQ(trimmed(5), trimmed(6));
}

TEST(SituationTest, APodOnADeadNodeIsNotWaitedForForever) {
  Scene scene;
  scene.pods[0]["metadata"]["deletionTimestamp"] = kube::FormatTime(scene.wall + 30s);
  scene.Pass(40s);
  EXPECT_TRUE(scene.Seen().has_pods);
  EXPECT_LE(NextLook(scene.Look(), scene.memory), scene.now + 5s);
  scene.Pass(10s);
  EXPECT_FALSE(scene.Seen().has_pods);
}

TEST(SituationTest, AFailedJobRestsButAnEditIsCheckedAtOnce) {
  Scene scene;
  scene.Edit({{"timeZone", "+08:00"}});
  scene.Finish(Job::kVerify, {.failure = Error(db::kDatabaseUnreachable, "refused")});
  EXPECT_NE(NextJob(scene.Seen()), Job::kVerify);
  EXPECT_LE(NextLook(scene.Look(), scene.memory), scene.now + 1s);
  scene.Edit({{"source", {{"port", 5433}}}});
  EXPECT_EQ(NextJob(scene.Seen()), Job::kVerify);
}

TEST(SituationTest, AClaimGrantedForAnOlderSpecDoesNotCount) {
  Scene scene;
  scene.Finish(Job::kVerify, {.claim = SampleClaim()});
  scene.Edit({{"source", {{"host", "elsewhere"}}}});
  EXPECT_EQ(NextStep(scene.Seen()), std::nullopt);
  EXPECT_EQ(NextJob(scene.Seen()), Job::kVerify);
}

TEST(SituationTest, TheWalLimitHoldsOnlyWhenPassed) {
  Scene scene(Json::parse(R"({"source": {"slot": {"walLimit": 1000}}})"));
  scene.Finish(Job::kMeasure, {.usage = SlotUsage{true, 1000}});
  EXPECT_FALSE(scene.Seen().over_wal_limit);
  scene.Finish(Job::kMeasure, {.usage = SlotUsage{true, 1001}});
  EXPECT_TRUE(scene.Seen().over_wal_limit);
}

TEST(SituationTest, AMistakeOutsideTheSourceLeavesTheSlotMeasuredAndLimited) {
  for (const char* mistake :
       {R"({"tables": {"include": ["no_schema"]}})", R"({"tables": {"maskKey": {"env": "KEY"}}})",
        R"({"kafka": {"debezium": {}}})"}) {
    SCOPED_TRACE(mistake);
    Scene scene(Json::parse(R"({"source": {"slot": {"walLimit": 1000}}})"));
    const std::string slot = scene.Look().desired.pipeline->source.slot.name;
    scene.Edit(Json::parse(mistake));
    scene.memory = {};  // As after a restart.
    ASSERT_EQ(NextJob(scene.Seen()), Job::kMeasure);
    EXPECT_EQ(NextStep(scene.Seen()), std::nullopt);
    EXPECT_EQ(scene.Look().desired.pipeline->source.slot.name, slot);

    scene.Finish(Job::kMeasure, {.usage = SlotUsage{true, 1001}});
    EXPECT_EQ(NextStep(scene.Seen()), Step::kStopWorker);
    scene.parts[Part::kDeployment]["spec"]["replicas"] = 0;
    scene.pods.clear();
    EXPECT_EQ(NextJob(scene.Seen()), Job::kEnforceWalLimit);

    scene.Finish(Job::kEnforceWalLimit, {.usage = SlotUsage{}});
    EXPECT_EQ(NextStep(scene.Seen()), std::nullopt);
    EXPECT_EQ(scene.Judged().reason, "InvalidManifest");
  }
}

TEST(SituationTest, OnlyAMistakeInTheSourceHoldsUpADeletion) {
  Scene scene;
  scene.resource["metadata"]["deletionTimestamp"] = kube::FormatTime(scene.wall);
  scene.parts.erase(Part::kDeployment);
  scene.pods.clear();
  scene.Edit({{"tables", {{"include", {"no_schema"}}}}});
  EXPECT_EQ(NextJob(scene.Seen()), Job::kDeprovision);
  EXPECT_EQ(scene.Judged().reason, "Deleting");
  scene.Edit({{"source", {{"host", "db:5432"}}}});
  EXPECT_EQ(NextJob(scene.Seen()), std::nullopt);
  EXPECT_EQ(scene.Judged().reason, "InvalidManifest");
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
