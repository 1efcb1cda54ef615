#include "operator/controller/status.h"

#include "common/db/causes.h"
#include "common/db/wal_limit.h"
#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

using testing::ElementsAre;

TEST(OperatorStatusTest, NothingIsWrittenOrRecordedWhileNothingHappens) {
  Fixture fixture;
  EXPECT_THAT(fixture.Publish(), ElementsAre("Streaming"));
  const Json before = OwnStatus(fixture.resource);
  fixture.Pass(10s);
  fixture.Report({{"position", "0/5000"}});
  fixture.Finish(Job::kMeasure, {.usage = SlotUsage{true, 5000}});
  EXPECT_THAT(fixture.Publish(), ElementsAre());
  EXPECT_EQ(OwnStatus(fixture.resource), before);
}

TEST(OperatorStatusTest, TheTransitionTimeMovesOnlyWithTheTruthValue) {
  Fixture fixture;
  fixture.pods.clear();
  fixture.Publish();
  const std::string first = kube::FormatTime(fixture.wall);
  fixture.Pass(5s);
  fixture.Edit({{"tables", {{"include", {"no_schema"}}}}});
  EXPECT_THAT(fixture.Publish(), ElementsAre("InvalidManifest"));
  EXPECT_EQ(fixture.Condition("Ready")["lastTransitionTime"], first);
  EXPECT_EQ(fixture.Condition("Ready")["observedGeneration"], 2);
  EXPECT_EQ(fixture.Condition("Stalled")["status"], "True");
  EXPECT_EQ(fixture.Condition("Stalled")["lastTransitionTime"], kube::FormatTime(fixture.wall));
  EXPECT_EQ(fixture.Condition("Reconciling")["status"], "False");
}

TEST(OperatorStatusTest, LeavesOtherWritersFieldsAlone) {
  Fixture fixture;
  fixture.Publish();
  const Json own = OwnStatus(fixture.resource);
  fixture.resource["status"]["conditions"].push_back({{"type", "Audited"}});
  EXPECT_EQ(OwnStatus(fixture.resource), own);
  EXPECT_FALSE(own.contains("worker"));
}

TEST(OperatorStatusTest, AWalWarningIsRecordedOnceAndOutlastsARestart) {
  Fixture fixture(Json::parse(R"({"source": {"slot": {"walWarning": "1Mi"}}})"));
  fixture.Publish();
  fixture.Finish(Job::kMeasure, {.usage = SlotUsage{true, 5 << 20U}});
  EXPECT_THAT(fixture.Publish(), ElementsAre("WalAboveWarning"));
  EXPECT_EQ(fixture.Condition("Ready")["status"], "True");
  fixture.state.usage.reset();
  EXPECT_THAT(fixture.Publish(), ElementsAre());
  EXPECT_EQ(fixture.Condition("WalWarning")["status"], "True");
  EXPECT_EQ(fixture.resource["status"]["source"]["retainedWalBytes"], 5 << 20U);
}

TEST(OperatorStatusTest, WalThatCannotBeMeasuredIsUnknown) {
  Fixture fixture;
  fixture.Finish(Job::kMeasure, {.failure = Error(db::kDatabaseUnreachable, "refused")});
  fixture.Publish();
  EXPECT_EQ(fixture.Condition("WalWarning")["status"], "Unknown");
  EXPECT_EQ(fixture.Condition("WalWarning")["reason"], "DatabaseUnreachable");
}

TEST(OperatorStatusTest, AGapThatHasPassedIsStillRecordedOnce) {
  Fixture fixture;
  fixture.Publish();
  const auto gap_at = [](WallTime time) {
    return Json{{"lastGap", {{"reason", "SlotLost"}, {"time", kube::FormatTime(time)}}}};
  };
  fixture.Report(gap_at(fixture.wall - 2h));
  EXPECT_THAT(fixture.Publish(), ElementsAre());
  fixture.Report(gap_at(fixture.wall));
  EXPECT_THAT(fixture.Publish(), ElementsAre("SlotLost"));
  EXPECT_THAT(fixture.Publish(), ElementsAre());
}

TEST(OperatorStatusTest, AChangeOfColumnsIsRecordedOnce) {
  Fixture fixture;
  fixture.Publish();
  fixture.Report({{"lastColumnChange",
                   {{"reason", "ColumnsChanged"}, {"time", kube::FormatTime(fixture.wall)}}}});
  EXPECT_THAT(fixture.Publish(), ElementsAre("ColumnsChanged"));
  EXPECT_THAT(fixture.Publish(), ElementsAre());
}

TEST(OperatorStatusTest, ADroppedSlotStaysOnRecordAfterTheCheckpointMovesOn) {
  Fixture fixture;
  fixture.Publish();
  Json& checkpoint = fixture.resources[OwnedResource::kCheckpoint]["data"][kCheckpointKey];
  checkpoint = WriteCheckpoint({.gap = Gap{{"WalLimitExceeded", "dropped", fixture.wall}}});
  EXPECT_THAT(fixture.Publish(), ElementsAre("WalLimitExceeded"));
  checkpoint = WriteCheckpoint({});
  fixture.Publish();
  EXPECT_EQ(fixture.resource["status"]["source"]["lastLoss"]["message"], "dropped");
}

TEST(OperatorStatusTest, ALossIsReportedThoughTheCheckpointCannotBeRead) {
  for (const auto& [text, why] : {std::pair(R"({"version": 999})", "CheckpointTooNew"),
                                  std::pair("{damaged", "CheckpointDamaged")}) {
    Fixture fixture;
    fixture.Publish();
    Json& config_map = fixture.resources[OwnedResource::kCheckpoint];
    const auto reported = [&] {
      return kube::TextAt(fixture.resource, {"status", "source", "lastLoss", "message"});
    };
    config_map["data"][kCheckpointKey] = text;
    RecordWalLoss(config_map, Error(db::kWalLimitExceeded, "first"));
    EXPECT_EQ(config_map["data"][kCheckpointKey], text);
    fixture.wall = WallNow();
    EXPECT_THAT(fixture.Publish(), testing::Contains("WalLimitExceeded"));
    EXPECT_THAT(reported(), testing::AllOf(testing::StartsWith("first"), testing::HasSubstr(why)));

    config_map.erase("data");
    RecordWalLoss(config_map, Error(db::kWalLimitExceeded, "second"));
    fixture.Publish();
    EXPECT_THAT(reported(), testing::StartsWith("second"));
    EXPECT_TRUE(fixture.Input().stream_started);
  }
}

TEST(OperatorStatusTest, ShowsTheWorkersTableWarnings) {
  Fixture fixture;
  fixture.Report({{"tableWarnings", {"public.a is left out"}}});
  EXPECT_THAT(fixture.Publish(), ElementsAre("Streaming", "TablesNeedAttention"));
  EXPECT_EQ(fixture.Condition("TableWarning")["message"], "public.a is left out");
}

}  // namespace
}  // namespace vastcdc::op
