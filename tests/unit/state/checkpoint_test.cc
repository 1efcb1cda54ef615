#include "common/state/checkpoint.h"

#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

std::string Sample(const std::string& name) {
  return ReadSourceFile("tests/data/state/" + name + ".json");
}

Checkpoint VersionOne() {
  const auto pattern = [](const char* text) { return TablePattern::Parse(text).value(); };
  return {
      .epoch = 7,
      .progress =
          Progress{.source = {"7301234567890123456", "商店", "shop"},
                   .timeline = 2,
                   .owner = "0b1c",
                   .generation = 3,
                   .position = Lsn(0x16B374E000),
                   .last_commit =
                       Commit{Lsn(0x16B374D848), 5'000'000'000, WallTime(1'709'280'000'123'456us)},
                   .request_id = "first",
                   .copies = SharedPlan(
                       {.revision = 12,
                        .known = {{16409, true}, {16417, false}, {16420, true}},
                        .owed = {{16409, {true, true, true, true, "0a1b:3432", 42}}, {16420, {}}},
                        .memberships = {{16409, 16500}}})},
      .lost = true,
      .selection = TableSelection{{pattern("public.*"), pattern(R"(app."My.Table")")},
                                  {pattern("public.tmp_*")}},
      .keys = {{16409, {"tenant", "id"}}, {16417, {}}},
      .last_gap = Incident{"SlotLost", "the slot shop is gone.", WallTime(1'709'280'001s)},
      .gap_open = true,
      .column_digests = {{16409, -12345}},
      .roster = {{{"public", "t_1"},
                  16409,
                  TableName{"public", "t"},
                  {{"note", {1043, 54}}},
                  Lsn(0x1600000001),
                  Lsn(0x1600000002),
                  16412,
                  {16600, 16415, 4'000'000'000, 731}}}};
}

Checkpoint VersionTwo() {
  Checkpoint checkpoint = VersionOne();
  CopyPlan plan = *checkpoint.progress->copies;
  plan.fingerprints = {{16409, {4'000'000'001, 16600}}};
  plan.names = {{16409,
                 {.names = {{"public", "t_new"}, {"public", "t"}},
                  .columns = {{1, {{"id"}}}, {2, {{"tel", "phone"}, true}}}}},
                {16430, {{{"public", "t_copy"}}, {}, "phone", Lsn(0x1600000004)}}};
  checkpoint.progress->copies = SharedPlan(std::move(plan));
  using enum UserType::Kind;
  checkpoint.types = {{16500, {kEnum, {"sad", "ok"}}},
                      {16501, {kSet, {"a"}}},
                      {16502, {.kind = kDomain, .base = 1043, .modifier = 54}}};
  checkpoint.safe_restarts = {.ranges = {{Lsn(0x1600000008), Lsn(0x1600000010), 5'000'000'000},
                                         {Lsn(0x1600000018), Lsn(0x1600000020), 5'000'000'009}},
                              .limit = Lsn(0x1600000010),
                              .waits = 1,
                              .wait_ends = WallTime(1'709'280'002s)};
  return checkpoint;
}

std::string CheckpointReason(std::string_view text) {
  return ReasonOf([&] { (void)ParseCheckpoint(text, "it"); });
}

std::string SampleWith(std::string_view from, std::string_view to) {
  std::string text = Sample("checkpoint-v1");
  return text.replace(text.find(from), from.size(), to);
}

TEST(CheckpointTest, OpensEachVersionWhole) {
  for (const auto& [suffix, whole] : {std::pair{"-v1", VersionOne()}, {"-v2", VersionTwo()}}) {
    EXPECT_EQ(ParseCheckpoint(Sample(std::string("checkpoint") + suffix), "it"), whole);
    EXPECT_EQ(ParseStateRecord(Sample(std::string("state-record") + suffix), "it"), whole.progress);
  }
}

// When this fails, the form has changed: raise the version and add samples of it.
TEST(CheckpointTest, WritesTheLatestSamples) {
  EXPECT_EQ(WriteCheckpoint(VersionTwo()), Sample("checkpoint-v2"));
  EXPECT_EQ(WriteStateRecord(*VersionTwo().progress) + "\n", Sample("state-record-v2"));
}

TEST(CheckpointTest, StreamThatHasNotBegunRoundTrips) {
  EXPECT_EQ(ParseCheckpoint(WriteCheckpoint({}), "it"), Checkpoint());
}

RC_GTEST_PROP(CheckpointTest, AnyNumbersRoundTrip,
              (std::uint64_t large, std::uint32_t small, std::int64_t time)) {
  const Progress progress{
      .timeline = small,
      .generation = ~small,
      .position = Lsn(~large),
      .last_commit = Commit{Lsn(large), ~large, WallTime(WallTime::duration(time))}};
  const Checkpoint checkpoint{.epoch = ~large, .progress = progress, .keys = {{small, {"k"}}}};
  RC_ASSERT(ParseCheckpoint(WriteCheckpoint(checkpoint), "it") == checkpoint);
  RC_ASSERT(ParseStateRecord(WriteStateRecord(progress), "it") == progress);
}

TEST(CheckpointTest, ServerMessageInAnotherEncodingDoesNotBlockSaving) {
  const Checkpoint checkpoint{.last_gap = Incident{"SlotLost", "a\xFF"}};
  EXPECT_EQ(ParseCheckpoint(WriteCheckpoint(checkpoint), "it").last_gap->message, "a\uFFFD");
}

TEST(CheckpointTest, CutShortAtAnyByteItIsDamaged) {
  const std::string checkpoint = Sample("checkpoint-v1");
  for (std::size_t size = 0; size + 1 < checkpoint.size(); ++size) {
    EXPECT_EQ(CheckpointReason(checkpoint.substr(0, size)), "CheckpointDamaged") << size;
  }
  const std::string record = Sample("state-record-v1");
  for (std::size_t size = 0; size + 1 < record.size(); ++size) {
    EXPECT_EQ(ReasonOf([&] { (void)ParseStateRecord(record.substr(0, size), "it"); }),
              "CheckpointDamaged")
        << size;
  }
}

TEST(CheckpointTest, WrongFieldIsDamageAndNeverADefault) {
  const std::vector<std::pair<const char*, const char*>> edits{
      {R"("progress")", R"("progres")"},
      {R"("position")", R"("positio")"},
      {"16/B374E000", "16/1B374E000"},
      {R"("epoch":7)", R"("epoch":-7)"},
      {R"("epoch":7)", R"("epoch":7.5)"},
      {R"("epoch":7)", R"("epoch":"7")"},
      {R"("generation":3)", R"("generation":4294967296)"},
      {R"("version":1)", R"("version":0)"},
      {R"("open":true)", R"("open":1)"},
      {R"("16409")", R"("t")"},
      {R"({"16409":["tenant","id"],"16417":[]})", R"([["id"]])"},
      {"public.tmp_*", "tmp"},
  };
  for (const auto& [from, to] : edits) {
    EXPECT_EQ(CheckpointReason(SampleWith(from, to)), "CheckpointDamaged") << to;
  }
  for (const std::string& text :
       std::vector<std::string>{"null", "[]", "{}", std::string(100'000, '[')}) {
    EXPECT_EQ(CheckpointReason(text), "CheckpointDamaged") << text.substr(0, 9);
  }
}

TEST(CheckpointTest, LaterVersionIsNotTakenForDamage) {
  EXPECT_THAT(ErrorOf([] { (void)ParseCheckpoint(R"({"version":3})", "c.json"); }),
              testing::StartsWith("CheckpointTooNew: c.json has format version 3"));
  EXPECT_EQ(CheckpointReason(SampleWith("{", R"({"addedLater":1,)")), "no error");
}

}  // namespace
}  // namespace vastcdc
