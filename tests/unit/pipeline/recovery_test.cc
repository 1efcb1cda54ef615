#include "worker/pipeline/recovery.h"

#include "common/db/causes.h"
#include "tests/unit/support/testing.h"
#include "worker/source/causes.h"

namespace vastcdc {
namespace {

constexpr WallTime kNow(1'000'500ms);

Progress ProgressAt(std::uint64_t offset, std::uint32_t generation = 1, const char* owner = "us",
                    const char* system_id = "1") {
  return {.source = {"postgres", {{"systemId", system_id}}},
          .owner = owner,
          .generation = generation,
          .offset = {offset},
          .request_id = "old"};
}

// With the lock, so the earliest offset is known.
SourceFacts SourceAt(std::uint64_t earliest) {
  return {.identity = ProgressAt(0).source, .earliest = Offset{earliest}};
}

SourceFacts BeforeLock(std::optional<Error> log_problem = {}, std::optional<Error> rewind = {}) {
  return {ProgressAt(0).source, 0, std::move(log_problem), std::move(rewind)};
}

Checkpoint StoredAt(std::uint64_t offset) { return {.progress = ProgressAt(offset)}; }

Checkpoint WithGap(const char* reason, bool open = true) {
  return {.progress = ProgressAt(100), .gap = Gap{{reason, "It was seen."}, open}};
}

// The whole decision in words, such as "anew at 200 in 1000, SlotLost, stores gap, renews log".
std::string Describe(const Decision& decision) {
  std::string text = "stop";
  if (decision.action != Decision::Action::kStop) {
    text = fmt::format("{} at {} in {}",
                       decision.action == Decision::Action::kResume ? "resume" : "anew",
                       decision.next.offset.sequence, decision.next.generation);
  }
  if (decision.error) text += fmt::format(", {}", decision.error->cause().reason);
  if (decision.with_gap) text += ", stores gap";
  if (decision.reports_gap) text += ", reports gap";
  if (decision.renew_log) text += ", renews log";
  if (decision.not_before > kNow) text += ", waits";
  return text;
}

struct RecoveryCase {
  const char* situation;
  const char* decision;
  RecoveryInput input;
  std::optional<OnLoss> on_loss = OnLoss::kStop;
  RequestSpec request;
};

void ExpectDecisions(std::vector<RecoveryCase> cases) {
  for (RecoveryCase& one : cases) {
    Pipeline pipeline{.uid = "us", .request = one.request};
    pipeline.source.slot.on_loss = one.on_loss;
    one.input.now = kNow;
    EXPECT_EQ(Describe(Decide(pipeline, one.input)), one.decision) << one.situation;
  }
}

TEST(RecoveryTest, ResumesWhereTheLogReachesBackToTheProgress) {
  const RequestSpec reset{"new", RequestSpec::Action::kReset};
  ExpectDecisions({
      {"a first start", "anew at 100 in 1000", {{}, {}, SourceAt(100)}},
      {"a clean stop", "resume at 100 in 1", {StoredAt(100), {}, SourceAt(100)}},
      {"a crash before the source was told",
       "resume at 100 in 1",
       {StoredAt(100), {}, SourceAt(50)}},
      {"a crash before the checkpoint",
       "resume at 200 in 1",
       {StoredAt(100), ProgressAt(200), SourceAt(100)}},
      {"an old checkpoint was restored",
       "resume at 200 in 1",
       {StoredAt(100), ProgressAt(200), SourceAt(200)}},
      {"a lost checkpoint, and the sink knows",
       "resume at 200 in 1",
       {{.lost = true}, ProgressAt(200), SourceAt(200)}},
      {"a gap that was accepted",
       "resume at 100 in 1",
       {WithGap("SlotLost", false), {}, SourceAt(100)}},
      {"a Reset without a gap",
       "resume at 100 in 1000",
       {StoredAt(100), {}, SourceAt(50)},
       OnLoss::kStop,
       reset},
      {"a Reset that was carried out",
       "resume at 100 in 1",
       {StoredAt(100), {}, SourceAt(50)},
       OnLoss::kStop,
       {"old"}},
      {"a clock that is behind",
       "resume at 100 in 2001",
       {{.progress = ProgressAt(100, 2000)}, {}, SourceAt(50)},
       OnLoss::kStop,
       reset},
      {"another server's record in the sink",
       "anew at 100 in 3001",
       {{}, ProgressAt(900, 3000, "us", "2"), SourceAt(100)}},
  });
}

TEST(RecoveryTest, WithoutAPolicyOnlyALostLogIsResynced) {
  Pipeline pipeline;
  for (const char* reason : {"SlotLost", "PublicationMissing"}) {
    EXPECT_EQ(PolicyFor(pipeline, reason), OnLoss::kResync) << reason;
  }
  for (const char* reason : {"SourceRewound", "SourceChanged", "CheckpointLost"}) {
    EXPECT_EQ(PolicyFor(pipeline, reason), OnLoss::kStop) << reason;
  }
  ExpectDecisions({
      {"the log is ahead",
       "anew at 101 in 1000, SlotLost, stores gap, renews log",
       {StoredAt(100), {}, SourceAt(101)},
       std::nullopt},
      {"a rewind",
       "stop, SourceRewound",
       {WithGap("SourceRewound"), {}, SourceAt(100)},
       std::nullopt},
  });
}

TEST(RecoveryTest, AStatedPolicyHoldsForEveryGap) {
  Pipeline pipeline;
  for (const OnLoss stated : {OnLoss::kStop, OnLoss::kResync, OnLoss::kContinue}) {
    pipeline.source.slot.on_loss = stated;
    EXPECT_EQ(PolicyFor(pipeline, "SlotLost"), stated);
    EXPECT_EQ(PolicyFor(pipeline, "SourceRewound"), stated);
  }
}

TEST(RecoveryTest, OldRowsAreSparedAfterALostLogButNotAfterARewind) {
  const auto horizon_after = [](const char* reason) {
    Pipeline pipeline{.uid = "us"};
    pipeline.source.slot.on_loss = OnLoss::kResync;
    Checkpoint stored = WithGap(reason);
    stored.progress->horizon = 77;
    RecoveryInput input{stored, {}, SourceAt(200)};
    input.now = kNow;
    return Decide(pipeline, input).next.horizon;
  };
  EXPECT_EQ(horizon_after("SlotLost"), 77);
  EXPECT_EQ(horizon_after("SourceRewound"), 0);
}

TEST(RecoveryTest, StopsAtAGapThatTheManifestDoesNotAccept) {
  const Error gone(db::kSlotLost, "gone");
  const Error rewound(kSourceRewound, "rewound");
  const RequestSpec narrow{
      "new", RequestSpec::Action::kResync, {TablePattern::Parse("s.t").value()}};
  ExpectDecisions({
      {"the log is gone", "stop, SlotLost, reports gap", {StoredAt(100), {}, BeforeLock(gone)}},
      {"the log is ahead", "stop, SlotLost, reports gap", {StoredAt(100), {}, SourceAt(101)}},
      {"the log is ahead of the sink too",
       "stop, SlotLost, reports gap",
       {{}, ProgressAt(100), SourceAt(101)}},
      {"the publication is gone",
       "stop, PublicationMissing, stores gap",
       {StoredAt(100), {}, BeforeLock(Error(db::kPublicationMissing, "gone"))}},
      {"a rewind, which explains the lost log",
       "stop, SourceRewound, stores gap",
       {StoredAt(100), {}, BeforeLock(gone, rewound)}},
      {"a rewind that no longer shows",
       "stop, SourceRewound",
       {WithGap("SourceRewound"), {}, SourceAt(100)}},
      {"a lost checkpoint",
       "stop, CheckpointLost, stores gap",
       {{.lost = true}, {}, SourceAt(100)}},
      {"a lost checkpoint, and a Reset of unknown age",
       "stop, CheckpointLost, stores gap",
       {{.lost = true}, {}, SourceAt(100)},
       OnLoss::kStop,
       {"any"}},
      {"a request that was carried out",
       "stop, SlotLost",
       {WithGap("SlotLost"), {}, SourceAt(200)},
       OnLoss::kStop,
       {"old"}},
      {"a request for some tables only",
       "stop, SlotLost",
       {WithGap("SlotLost"), {}, SourceAt(200)},
       OnLoss::kStop,
       narrow},
      {"another server, whatever onLoss says",
       "stop, SourceChanged",
       {{.progress = ProgressAt(100, 1, "us", "2")}, {}, BeforeLock()},
       OnLoss::kResync},
      {"another worker streams",
       "stop, SlotBusy",
       {StoredAt(100), {}, BeforeLock(Error(db::kSlotBusy, "busy"), rewound)},
       OnLoss::kResync},
  });
}

TEST(RecoveryTest, StartsAnewAfterAGapThatTheManifestAccepts) {
  const Error gone(db::kSlotLost, "gone");
  const RequestSpec reset{"new", RequestSpec::Action::kReset};
  ExpectDecisions({
      {"the log is gone",
       "anew at 0 in 1000, SlotLost, stores gap, renews log",
       {StoredAt(100), {}, BeforeLock(gone)},
       OnLoss::kResync},
      {"a crash after the gap was stored",
       "anew at 0 in 1000, SlotLost, renews log",
       {WithGap("SlotLost"), {}, BeforeLock()},
       OnLoss::kContinue},
      {"a failure after the log was renewed",
       "anew at 0 in 1000, SlotLost",
       {WithGap("SlotLost"), {}, BeforeLock(), {}, true},
       OnLoss::kContinue},
      {"the renewed log is gone too",
       "anew at 0 in 1000, SlotLost, renews log",
       {WithGap("SlotLost"), {}, BeforeLock(gone), {}, true},
       OnLoss::kContinue},
      {"a rewind keeps its log",
       "anew at 0 in 1000, SourceRewound",
       {WithGap("SourceRewound"), {}, BeforeLock()},
       OnLoss::kStop,
       reset},
      {"with the lock, at an earlier offset",
       "anew at 50 in 1000, SourceRewound",
       {WithGap("SourceRewound"), {}, SourceAt(50)},
       OnLoss::kStop,
       reset},
      {"a Reset onto another server",
       "anew at 50 in 1000, SourceChanged, stores gap",
       {{.progress = ProgressAt(100, 1, "us", "2")}, {}, SourceAt(50)},
       OnLoss::kStop,
       reset},
      {"a lost generation may be of this second",
       "anew at 100 in 1001, CheckpointLost, stores gap, waits",
       {{.lost = true}, {}, SourceAt(100)},
       OnLoss::kResync},
  });
}

TEST(RecoveryTest, StoredGapIsOpenAndLeadsToTheSameDecisionAfterACrash) {
  const Pipeline pipeline{.uid = "us", .request = {"of unknown age"}};
  const Decision first = Decide(pipeline, {{.lost = true}, {}, SourceAt(100), kNow});
  ASSERT_TRUE(first.with_gap.value().has_open_gap());
  EXPECT_EQ(Describe(Decide(pipeline, {*first.with_gap, {}, SourceAt(100), kNow})),
            "stop, CheckpointLost");
}

TEST(RecoveryTest, GoesOnFromTheLaterProgressOfThisStream) {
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
      {"a reset to an earlier offset", ProgressAt(100, 2), ProgressAt(200, 1), kStored},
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
    EXPECT_EQ(LatestProgress(one.stored, one.in_kafka, SourceAt(100), "us"), expected) << one.rule;
  }
}

TEST(RecoveryTest, StoredGapKeepsItsReasonAndNeedsAPerson) {
  for (const std::string reason :
       {"SlotLost", "PublicationMissing", "SourceRewound", "SourceChanged", "CheckpointLost"}) {
    const Error error = ErrorOfGap({reason, "it is gone. Repair it."});
    EXPECT_EQ(error.what(), reason + ": it is gone. Repair it.");
    EXPECT_EQ(error.cause().reason, reason);
    EXPECT_FALSE(error.retryable());
    EXPECT_EQ(NeedsNewLog(reason), reason == "SlotLost" || reason == "PublicationMissing");
  }
}

}  // namespace
}  // namespace vastcdc
