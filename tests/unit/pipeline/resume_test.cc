#include "worker/pipeline/resume.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

Progress ProgressAt(std::uint64_t position, std::uint32_t generation = 1, const char* owner = "us",
                    const char* system_id = "1") {
  return {.source = {system_id, "db", "slot"},
          .owner = owner,
          .generation = generation,
          .position = Lsn(position)};
}

TEST(ResumeTest, ResetRunsOnceForEachId) {
  Pipeline pipeline;
  const Progress after_first{.request_id = "first"};
  EXPECT_FALSE(WantsReset(pipeline, after_first));
  pipeline.request.id = "first";
  EXPECT_TRUE(WantsReset(pipeline, std::nullopt));
  EXPECT_FALSE(WantsReset(pipeline, after_first));
  pipeline.request.id = "second";
  EXPECT_TRUE(WantsReset(pipeline, after_first));
}

TEST(ResumeTest, GapIsAcceptedOnlyByPolicyOrByANewReset) {
  Pipeline pipeline{.request = {"first"}};
  const Progress after_first{.request_id = "first"};
  EXPECT_TRUE(AcceptsGap(pipeline, Progress()));
  EXPECT_FALSE(AcceptsGap(pipeline, after_first));
  pipeline.source.slot.on_loss = OnLoss::kContinue;
  EXPECT_TRUE(AcceptsGap(pipeline, after_first));
}

TEST(ResumeTest, AnotherSystemDatabaseOrSlotIsAnotherSource) {
  EXPECT_FALSE(FindSourceChange(std::nullopt, {"2", "db", "slot"}));
  EXPECT_FALSE(FindSourceChange(ProgressAt(1), {"1", "db", "slot"}));
  for (const SourceIdentity& source :
       std::vector<SourceIdentity>{{"2", "db", "slot"}, {"1", "x", "slot"}, {"1", "db", "x"}}) {
    EXPECT_THAT(FindSourceChange(ProgressAt(1), source).value().what(),
                testing::StartsWith(
                    "SourceChanged: the stream began on system 1 (database db, slot slot)"));
  }
}

TEST(ResumeTest, GoesOnFromTheLaterWitnessOfThisStream) {
  enum Winner { kNeither, kStored, kKafka };
  struct Case {
    const char* rule;
    std::optional<Progress> stored;
    std::optional<Progress> in_kafka;
    Winner winner;
  };
  const std::vector<Case> cases{
      {"a new stream", {}, {}, kNeither},
      {"AtLeastOnce has no record in Kafka", ProgressAt(100), {}, kStored},
      {"a crash after Kafka's commit", ProgressAt(100), ProgressAt(200), kKafka},
      {"a spell of AtLeastOnce", ProgressAt(200), ProgressAt(100), kStored},
      {"a reset to an earlier position", ProgressAt(100, 2), ProgressAt(200, 1), kStored},
      {"a checkpoint restored from before a reset", ProgressAt(200, 1), ProgressAt(100, 2), kKafka},
      {"another server's record", ProgressAt(100), ProgressAt(200, 9, "us", "2"), kStored},
      {"a deleted checkpoint hides no gap", {}, ProgressAt(50), kKafka},
      {"a deleted namesake, whose slot went too", {}, ProgressAt(50, 1, "them"), kNeither},
      {"a namesake whose slot was retained", {}, ProgressAt(100, 1, "them"), kKafka},
  };
  for (const Case& one : cases) {
    const auto expected = one.winner == kStored  ? one.stored
                          : one.winner == kKafka ? one.in_kafka
                                                 : std::nullopt;
    EXPECT_EQ(LatestProgress(one.stored, one.in_kafka, ProgressAt(100)), expected) << one.rule;
  }
}

TEST(ResumeTest, GenerationRisesPastTheClockAndBothWitnesses) {
  const WallTime now(1000s);
  EXPECT_EQ(NextGeneration(ProgressAt(0, 5), std::nullopt, now), 1000);
  EXPECT_EQ(NextGeneration(ProgressAt(0, 1000), ProgressAt(0, 5), now), 1001);
  EXPECT_EQ(NextGeneration(ProgressAt(0, 1000), ProgressAt(0, 2000), now), 2001);
}

TEST(ResumeTest, StoredGapKeepsItsReasonAndNeedsAPerson) {
  for (const std::string reason :
       {"SlotLost", "PublicationMissing", "SourceRewound", "SourceChanged", "CheckpointLost"}) {
    const Error error = ErrorOfGap({reason, "it is gone. Mend it."});
    EXPECT_EQ(error.what(), reason + ": it is gone. Mend it.");
    EXPECT_EQ(error.cause().reason, reason);
    EXPECT_FALSE(error.retryable());
    EXPECT_EQ(NeedsNewSlot(reason), reason == "SlotLost" || reason == "PublicationMissing");
  }
}

SourceEvent Committed(std::uint64_t end, std::uint64_t xid = 7, WallTime time = {}) {
  return {Lsn(end), Commit{Lsn(end), xid, time}};
}

// The last commit that was delivered ended at 150, and the position is 200.
Replay ReplayFrom(std::uint64_t start, bool exact = true) {
  return {{.position = Lsn(200), .last_commit = Committed(150).commit}, {Lsn(start), exact}};
}

TEST(ReplayTest, PassesOverWhatWasDelivered) {
  Replay replay = ReplayFrom(100);
  for (const SourceEvent& event : {Committed(120), Committed(150), SourceEvent{Lsn(199)}}) {
    EXPECT_FALSE(replay.IsNew(event));
    EXPECT_FALSE(replay.over());
  }
  EXPECT_FALSE(replay.IsNew({Lsn(200)}));
  EXPECT_TRUE(replay.over());
  EXPECT_TRUE(replay.IsNew(Committed(201)));
}

TEST(ReplayTest, LastCommitMustComeAgainUnchanged) {
  for (const SourceEvent& event : {Committed(150, 8), Committed(150, 7, WallTime(1us)),
                                   Committed(160), SourceEvent{Lsn(150)}, SourceEvent{Lsn(300)}}) {
    EXPECT_EQ(ReasonOf([&] { (void)ReplayFrom(100).IsNew(event); }), "SourceRewound");
  }
}

TEST(ReplayTest, NoCommitMayComeWhereThereWasNone) {
  EXPECT_EQ(ReasonOf([] { (void)ReplayFrom(150).IsNew(Committed(200)); }), "SourceRewound");
}

TEST(ReplayTest, AwaitsNoCommitThatTheSlotMayHavePassed) {
  EXPECT_TRUE(ReplayFrom(150).IsNew(Committed(300)));
  EXPECT_TRUE(ReplayFrom(100, false).IsNew(Committed(300)));
  EXPECT_TRUE(ReplayFrom(200).over());
}

}  // namespace
}  // namespace vastcdc
