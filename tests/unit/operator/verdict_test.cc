#include "operator/verdict.h"

#include "common/db/causes.h"
#include "common/kube/encoding.h"
#include "common/spec/causes.h"
#include "tests/unit/operator/scene.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

Json& WorkerContainer(Scene& scene) { return scene.pods[0]["status"]["containerStatuses"][0]; }

TEST(VerdictTest, SaysHowTheWorkerIsDoing) {
  using enum Verdict::State;
  struct Case {
    const char* reason;
    Verdict::State state;
    void (*change)(Scene&);
  };
  const std::vector<Case> cases{
      {"Streaming", kReady, [](Scene&) {}},
      {"WorkerStarting", kWorking, [](Scene& s) { s.pods.clear(); }},
      // Reports from another spec, or from before the container started, are another worker's.
      {"WorkerStarting", kWorking, [](Scene& s) { s.Report({{"revision", "older"}}); }},
      {"WorkerStarting", kWorking,
       [](Scene& s) { s.Report({{"reportedAt", kube::FormatTime(s.wall - 1s)}}); }},
      {"WorkerSilent", kRetrying, [](Scene& s) { s.Pass(kSilenceLimit); }},
      {"SlotLost", kStalled,
       [](Scene& s) { s.Report({{"state", "Stalled"}, {"lastError", {{"reason", "SlotLost"}}}}); }},
      {"Streaming", kReady, [](Scene& s) { s.Report({{"lastError", {{"reason", "Past"}}}}); }},
      {"WorkerOutOfMemory", kRetrying,
       [](Scene& s) { WorkerContainer(s)["state"] = {{"terminated", {{"reason", "OOMKilled"}}}}; }},
      {"WorkerExited", kRetrying,
       [](Scene& s) {
         WorkerContainer(s)["state"] = {{"waiting", {{"reason", "CrashLoopBackOff"}}}};
         WorkerContainer(s)["lastState"] = {{"terminated", {{"exitCode", 1}}}};
       }},
      {"WorkerImageUnavailable", kStalled,
       [](Scene& s) { WorkerContainer(s)["state"] = {{"waiting", {{"reason", "ErrImagePull"}}}}; }},
      {"WorkerUnschedulable", kRetrying,
       [](Scene& s) {
         s.pods[0]["status"] = Json::parse(R"({"phase": "Pending", "conditions":
             [{"type": "PodScheduled", "status": "False", "message": "No node fits."}]})");
       }},
      {"WorkerRefused", kStalled,
       [](Scene& s) {
         s.pods.clear();
         s.parts[Part::kDeployment]["status"] = Json::parse(
             R"({"conditions": [{"type": "ReplicaFailure", "status": "True", "message": "quota"}]})");
       }},
      {"SecretUnreadable", kStalled,
       [](Scene& s) {
         s.pods[0]["status"] = {{"phase", "Pending"}};
         s.Finish(Job::kMeasure, {.failure = Error(kSecretUnreadable, "gone")});
       }},
      {"Verifying", kWorking, [](Scene& s) { s.Edit({{"timeZone", "+08:00"}}); }},
      {"InvalidManifest", kStalled,
       [](Scene& s) { s.Edit({{"tables", {{"include", {"no_schema"}}}}}); }},
  };
  for (const auto& [reason, state, change] : cases) {
    Scene scene;
    change(scene);
    const Verdict verdict = scene.Judged();
    EXPECT_EQ(verdict.reason, reason);
    EXPECT_EQ(verdict.state, state) << reason;
  }
}

TEST(VerdictTest, SilenceIsTimedByOurOwnClock) {
  Scene scene;
  scene.Pass(1h);
  scene.Report({{"reportedAt", kube::FormatTime(scene.wall - 10min)}});
  EXPECT_EQ(scene.Judged().reason, "Streaming");
}

TEST(VerdictTest, ANewOperatorDoesNotBelieveAnOldReport) {
  Scene scene;
  scene.Pass(1h);
  scene.memory = {};
  EXPECT_EQ(scene.Judged().reason, "WorkerSilent");
}

TEST(VerdictTest, IsPausedOnlyOnceThePodHasGone) {
  Scene scene(Json{{"paused", true}});
  EXPECT_EQ(scene.Judged().state, Verdict::State::kPaused);
  scene.pods = Scene().pods;
  EXPECT_EQ(scene.Judged().reason, "Pausing");
}

TEST(VerdictTest, AStuckDeletionNamesTheWayOut) {
  Scene scene;
  scene.resource["metadata"]["deletionTimestamp"] = kube::FormatTime(scene.wall);
  scene.parts.erase(Part::kDeployment);
  scene.pods.clear();
  scene.Finish(Job::kDeprovision, {.failure = Error(db::kDatabaseUnreachable, "refused")});
  EXPECT_EQ(scene.Judged().reason, "DatabaseUnreachable");
  EXPECT_THAT(scene.Judged().message, testing::HasSubstr("deletionPolicy to Retain"));
}

}  // namespace
}  // namespace vastcdc::op
