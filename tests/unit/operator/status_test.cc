#include "operator/status.h"

#include "common/db/causes.h"
#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"
#include "tests/unit/operator/scene.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

using testing::ElementsAre;

TEST(OperatorStatusTest, NothingIsWrittenOrToldWhileNothingHappens) {
  Scene scene;
  EXPECT_THAT(scene.Publish(), ElementsAre("Streaming"));
  const Json before = OwnStatus(scene.resource);
  scene.Pass(10s);
  scene.Report({{"position", "0/5000"}});
  scene.Finish(Job::kMeasure, {.usage = SlotUsage{true, 5000}});
  EXPECT_THAT(scene.Publish(), ElementsAre());
  EXPECT_EQ(OwnStatus(scene.resource), before);
}

TEST(OperatorStatusTest, TheTransitionTimeMovesOnlyWithTheTruthValue) {
  Scene scene;
  scene.pods.clear();
  scene.Publish();
  const std::string first = kube::FormatTime(scene.wall);
  scene.Pass(5s);
  scene.Edit({{"tables", {{"include", {"no_schema"}}}}});
  EXPECT_THAT(scene.Publish(), ElementsAre("InvalidManifest"));
  EXPECT_EQ(scene.Condition("Ready")["lastTransitionTime"], first);
  EXPECT_EQ(scene.Condition("Ready")["observedGeneration"], 2);
  EXPECT_EQ(scene.Condition("Stalled")["status"], "True");
  EXPECT_EQ(scene.Condition("Stalled")["lastTransitionTime"], kube::FormatTime(scene.wall));
  EXPECT_EQ(scene.Condition("Reconciling")["status"], "False");
}

TEST(OperatorStatusTest, LeavesOtherWritersFieldsAlone) {
  Scene scene;
  scene.Publish();
  const Json own = OwnStatus(scene.resource);
  scene.resource["status"]["conditions"].push_back({{"type", "Audited"}});
  EXPECT_EQ(OwnStatus(scene.resource), own);
  EXPECT_FALSE(own.contains("worker"));
}

TEST(OperatorStatusTest, AWalWarningIsToldOnceAndOutlastsARestart) {
  Scene scene(Json::parse(R"({"source": {"slot": {"walWarning": "1Mi"}}})"));
  scene.Publish();
  scene.Finish(Job::kMeasure, {.usage = SlotUsage{true, 5 << 20U}});
  EXPECT_THAT(scene.Publish(), ElementsAre("WalAboveWarning"));
  EXPECT_EQ(scene.Condition("Ready")["status"], "True");
  scene.memory.usage.reset();
  EXPECT_THAT(scene.Publish(), ElementsAre());
  EXPECT_EQ(scene.Condition("WalWarning")["status"], "True");
  EXPECT_EQ(scene.resource["status"]["source"]["retainedWalBytes"], 5 << 20U);
}

TEST(OperatorStatusTest, WalThatCannotBeMeasuredIsUnknown) {
  Scene scene;
  scene.Finish(Job::kMeasure, {.failure = Error(db::kDatabaseUnreachable, "refused")});
  scene.Publish();
  EXPECT_EQ(scene.Condition("WalWarning")["status"], "Unknown");
  EXPECT_EQ(scene.Condition("WalWarning")["reason"], "DatabaseUnreachable");
}

TEST(OperatorStatusTest, AGapThatHasPassedIsStillToldOnce) {
  Scene scene;
  scene.Publish();
  const auto gap_at = [](WallTime time) {
    return Json{{"lastGap", {{"reason", "SlotLost"}, {"time", kube::FormatTime(time)}}}};
  };
  scene.Report(gap_at(scene.wall - 2h));
  EXPECT_THAT(scene.Publish(), ElementsAre());
  scene.Report(gap_at(scene.wall));
  EXPECT_THAT(scene.Publish(), ElementsAre("SlotLost"));
  EXPECT_THAT(scene.Publish(), ElementsAre());
}

TEST(OperatorStatusTest, AChangeOfColumnsIsToldOnce) {
  Scene scene;
  scene.Publish();
  scene.Report({{"lastColumnChange",
                 {{"reason", "ColumnsChanged"}, {"time", kube::FormatTime(scene.wall)}}}});
  EXPECT_THAT(scene.Publish(), ElementsAre("ColumnsChanged"));
  EXPECT_THAT(scene.Publish(), ElementsAre());
}

TEST(OperatorStatusTest, ADroppedSlotStaysOnRecordAfterTheCheckpointMovesOn) {
  Scene scene;
  scene.Publish();
  Json& checkpoint = scene.parts[Part::kCheckpoint]["data"][kCheckpointKey];
  checkpoint = WriteCheckpoint({.last_gap = Incident{"WalLimitExceeded", "dropped", scene.wall}});
  EXPECT_THAT(scene.Publish(), ElementsAre("WalLimitExceeded"));
  checkpoint = WriteCheckpoint({});
  scene.Publish();
  EXPECT_EQ(scene.resource["status"]["source"]["lastLoss"]["message"], "dropped");
}

TEST(OperatorStatusTest, ShowsTheWorkersTableWarnings) {
  Scene scene;
  scene.Report({{"tableWarnings", {"public.a is left out"}}});
  EXPECT_THAT(scene.Publish(), ElementsAre("Streaming", "TablesNeedAttention"));
  EXPECT_EQ(scene.Condition("TableWarning")["message"], "public.a is left out");
}

}  // namespace
}  // namespace vastcdc::op
