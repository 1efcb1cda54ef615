#include "operator/controller/ready_condition.h"

#include "common/db/causes.h"
#include "common/kube/encoding.h"
#include "common/spec/causes.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

Json& WorkerContainer(Fixture& fixture) {
  return fixture.pods[0]["status"]["containerStatuses"][0];
}

TEST(ReadyConditionTest, SaysHowTheWorkerIsDoing) {
  using enum ReadyCondition::State;
  struct Case {
    const char* reason;
    ReadyCondition::State state;
    void (*change)(Fixture&);
  };
  const std::vector<Case> cases{
      {"Streaming", kReady, [](Fixture&) {}},
      {"WorkerStarting", kWorking, [](Fixture& s) { s.pods.clear(); }},
      // Reports from another spec, or from before the container started, are another worker's.
      {"WorkerStarting", kWorking, [](Fixture& s) { s.Report({{"revision", "older"}}); }},
      {"WorkerStarting", kWorking,
       [](Fixture& s) { s.Report({{"reportedAt", kube::FormatTime(s.wall - 1s)}}); }},
      {"WorkerSilent", kRetrying, [](Fixture& s) { s.Pass(kReportTimeout); }},
      {"SlotLost", kStalled,
       [](Fixture& s) {
         s.Report({{"state", "Stalled"}, {"lastError", {{"reason", "SlotLost"}}}});
       }},
      {"Streaming", kReady, [](Fixture& s) { s.Report({{"lastError", {{"reason", "Past"}}}}); }},
      {"WorkerOutOfMemory", kRetrying,
       [](Fixture& s) {
         WorkerContainer(s)["state"] = {{"terminated", {{"reason", "OOMKilled"}}}};
       }},
      {"WorkerExited", kRetrying,
       [](Fixture& s) {
         WorkerContainer(s)["state"] = {{"waiting", {{"reason", "CrashLoopBackOff"}}}};
         WorkerContainer(s)["lastState"] = {{"terminated", {{"exitCode", 1}}}};
       }},
      {"WorkerImageUnavailable", kStalled,
       [](Fixture& s) {
         WorkerContainer(s)["state"] = {{"waiting", {{"reason", "ErrImagePull"}}}};
       }},
      {"WorkerUnschedulable", kRetrying,
       [](Fixture& s) {
         s.pods[0]["status"] = Json::parse(R"({"phase": "Pending", "conditions":
             [{"type": "PodScheduled", "status": "False", "message": "No node fits."}]})");
       }},
      {"WorkerRefused", kStalled,
       [](Fixture& s) {
         s.pods.clear();
         s.resources[OwnedResource::kDeployment]["status"] = Json::parse(
             R"({"conditions": [{"type": "ReplicaFailure", "status": "True", "message": "quota"}]})");
       }},
      {"SecretUnreadable", kStalled,
       [](Fixture& s) {
         s.pods[0]["status"] = {{"phase", "Pending"}};
         s.Finish(Job::kMeasure, {.failure = Error(kSecretUnreadable, "gone")});
       }},
      {"Verifying", kWorking, [](Fixture& s) { s.Edit({{"timeZone", "+08:00"}}); }},
      {"InvalidManifest", kStalled,
       [](Fixture& s) { s.Edit({{"tables", {{"include", {"no_schema"}}}}}); }},
  };
  for (const auto& [reason, state, change] : cases) {
    Fixture fixture;
    change(fixture);
    const ReadyCondition ready = fixture.Ready();
    EXPECT_EQ(ready.reason, reason);
    EXPECT_EQ(ready.state, state) << reason;
  }
}

TEST(ReadyConditionTest, SilenceIsTimedByOurOwnClock) {
  Fixture fixture;
  fixture.Pass(1h);
  fixture.Report({{"reportedAt", kube::FormatTime(fixture.wall - 10min)}});
  EXPECT_EQ(fixture.Ready().reason, "Streaming");
}

TEST(ReadyConditionTest, ANewOperatorDoesNotBelieveAnOldReport) {
  Fixture fixture;
  fixture.Pass(1h);
  fixture.state = {};
  EXPECT_EQ(fixture.Ready().reason, "WorkerSilent");
}

TEST(ReadyConditionTest, IsPausedOnlyOnceThePodHasGone) {
  Fixture fixture(Json{{"paused", true}});
  EXPECT_EQ(fixture.Ready().state, ReadyCondition::State::kPaused);
  fixture.pods = Fixture().pods;
  EXPECT_EQ(fixture.Ready().reason, "Pausing");
}

TEST(ReadyConditionTest, AStuckDeletionNamesTheWayOut) {
  Fixture fixture;
  fixture.resource["metadata"]["deletionTimestamp"] = kube::FormatTime(fixture.wall);
  fixture.resources.erase(OwnedResource::kDeployment);
  fixture.pods.clear();
  fixture.Finish(Job::kDeprovision, {.failure = Error(db::kDatabaseUnreachable, "refused")});
  EXPECT_EQ(fixture.Ready().reason, "DatabaseUnreachable");
  EXPECT_THAT(fixture.Ready().message, testing::HasSubstr("deletionPolicy to Retain"));
}

}  // namespace
}  // namespace vastcdc::op
