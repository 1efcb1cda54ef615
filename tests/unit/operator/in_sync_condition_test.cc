#include "operator/controller/in_sync_condition.h"

#include "common/kube/encoding.h"
#include "common/state/checkpoint.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

class InSyncTest : public testing::Test {
 protected:
  InSyncTest() {
    Store({.progress = Progress()});
    ReportDiverged({});
    fixture_.Publish();
  }

  void Store(const Checkpoint& checkpoint) {
    fixture_.resources[OwnedResource::kCheckpoint]["data"][kCheckpointKey] =
        WriteCheckpoint(checkpoint);
  }

  void ReportDiverged(const std::vector<std::string>& reasons, std::size_t unlisted = 0) {
    Json tables = Json::array();
    for (const std::string& reason : reasons) {
      tables.push_back({{"table", fmt::format("public.t{}", tables.size())},
                        {"reason", reason},
                        {"message", "a column was added"}});
    }
    fixture_.Pass(1s);
    fixture_.Report({{"divergedTableCount", tables.size() + unlisted}, {"divergedTables", tables}});
  }

  std::string InSync() {
    fixture_.Publish();
    const Condition condition = ReadCondition(fixture_.Condition("InSync"));
    return condition.status + " " + condition.reason;
  }

  Fixture fixture_{Json::parse(R"({"verify": {"schedule": "@daily"}})")};
};

TEST_F(InSyncTest, IsTrueOnlyOnAFreshReportThatCanTell) {
  EXPECT_EQ(InSync(), "True NoDivergence");
  fixture_.Pass(kReportTimeout);
  EXPECT_EQ(InSync(), "Unknown NotReported");
  for (const char* report :
       {R"({"divergedTableCount": null})", R"({"divergedTableCount": 0, "state": "Retrying"})",
        R"({"divergedTableCount": 0, "revision": "older"})"}) {
    ReportDiverged({});
    EXPECT_EQ(InSync(), "True NoDivergence");
    fixture_.Report(Json::parse(report));
    EXPECT_EQ(InSync(), "Unknown NotReported") << report;
  }
  ReportDiverged({});
  fixture_.pods.clear();
  EXPECT_EQ(InSync(), "Unknown NotReported");
}

TEST_F(InSyncTest, NamesTheTablesAndTheCauseAndLeavesReadyAlone) {
  ReportDiverged({"NotRepaired", "Copying"}, 30);
  EXPECT_THAT(fixture_.Publish(), testing::ElementsAre("NotRepaired"));
  EXPECT_THAT(fixture_.Publish(), testing::IsEmpty());
  EXPECT_THAT(ReadCondition(fixture_.Condition("InSync")).message,
              testing::EndsWith("\npublic.t0 (NotRepaired): a column was added\n"
                                "public.t1 (Copying): a column was added\nAnd 30 more."));
  EXPECT_EQ(fixture_.Condition("Ready")["status"], "True");
}

TEST_F(InSyncTest, StaysFalseUntilAReportShowsTheRepair) {
  for (const std::string reason : {"NotRepaired", "NotStreamed", "Repairing", "Copying"}) {
    ReportDiverged({reason});
    EXPECT_EQ(InSync(), "False " + reason);
    fixture_.Report({{"state", "Starting"}});
    EXPECT_EQ(InSync(), "False " + reason);
    ReportDiverged({});
    EXPECT_EQ(InSync(), "True NoDivergence");
  }
}

TEST_F(InSyncTest, IsFalseWhileAGapIsNotAccepted) {
  const Incident gap{"SourceRewound", "the server went back", fixture_.wall};
  Store({.progress = Progress(), .gap = Gap{gap, /*open=*/true}});
  EXPECT_EQ(InSync(), "False SourceRewound");
  Store({.progress = Progress(), .gap = Gap{gap, /*open=*/false}});
  EXPECT_EQ(InSync(), "True NoDivergence");

  fixture_.Report({{"state", "Stalled"}, {"lastError", {{"reason", "LoginRejected"}}}});
  EXPECT_EQ(InSync(), "Unknown NotReported");
  fixture_.Report({{"state", "Stalled"}, {"lastError", {{"reason", "SlotLost"}}}});
  EXPECT_EQ(InSync(), "False SlotLost");
}

TEST_F(InSyncTest, ALostSlotIsSeenWithoutAWorkerAndMeasuredAgainOnceOneStreams) {
  const std::vector<Json> pods = std::exchange(fixture_.pods, {});
  fixture_.Finish(Job::kMeasure, {.usage = SlotUsage()});
  EXPECT_EQ(InSync(), "False SlotLost");
  fixture_.pods = pods;
  fixture_.Finish(Job::kMeasure, {.usage = SlotUsage()});
  EXPECT_EQ(NextJob(fixture_.Input()), std::nullopt);
  ReportDiverged({});
  EXPECT_EQ(InSync(), "True NoDivergence");
  EXPECT_EQ(NextJob(fixture_.Input()), Job::kMeasure);
}

TEST_F(InSyncTest, ASlotThatIsNotMadeYetIsNotLost) {
  fixture_.pods.clear();
  Store({});
  fixture_.Finish(Job::kMeasure, {.usage = SlotUsage()});
  EXPECT_EQ(InSync(), "Unknown NotReported");
}

TEST_F(InSyncTest, ADifferenceStandsUntilAVerifyAgrees) {
  fixture_.EndVerify(SampleSummary(3));
  EXPECT_EQ(InSync(), "False VerifyDiffers");
  EXPECT_THAT(ReadCondition(fixture_.Condition("InSync")).message,
              testing::HasSubstr("3 missing, 0 extra and 0 differing rows in public.t."));
  fixture_.EndVerify("");
  EXPECT_EQ(InSync(), "False VerifyDiffers");
  fixture_.EndVerify(SampleSummary(0));
  EXPECT_EQ(InSync(), "True NoDivergence");
}

TEST_F(InSyncTest, EachRepairIsRecordedOnceAndWarnsIfItFellShort) {
  StatusEvents events;
  for (const auto& [reason, severity] : {std::pair("TableRepaired", kube::Severity::kNormal),
                                         std::pair("RowsUnknown", kube::Severity::kWarning),
                                         std::pair("ResyncIncomplete", kube::Severity::kWarning)}) {
    fixture_.Report(
        {{"lastRepair",
          {{"reason", reason}, {"message", "t"}, {"time", kube::FormatTime(fixture_.wall)}}}});
    const auto unrecorded = [&] {
      return events.Unrecorded(fixture_.resource, OwnStatus(fixture_.resource), fixture_.Ready(),
                               fixture_.wall);
    };
    EXPECT_THAT(unrecorded(), testing::ElementsAre(testing::FieldsAre(severity, reason, "t")));
    EXPECT_THAT(unrecorded(), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace vastcdc::op
