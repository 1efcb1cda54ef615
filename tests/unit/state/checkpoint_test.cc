#include "common/state/checkpoint.h"

#include <nlohmann/json.hpp>

#include "common/base/base64.h"
#include "common/base/compression.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

std::string Sample(const std::string& name) {
  return ReadSourceFile("tests/data/state/" + name + ".json");
}

Checkpoint VersionOne() {
  const auto pattern = [](const char* text) { return TablePattern::Parse(text).value(); };
  TrackedTables tables{.revision = 12,
                       .fingerprints = {{16409, {16500}}, {16417, {}}, {16420, {}}}};
  tables.state.changes_only = {{16417, 0}};
  tables.state.snapshots = {{16409,
                             {TableSnapshot::Phase::kRunning,
                              TableSnapshot::Kind::kResyncForCopy,
                              true,
                              {{"0a1b:3432", ""}},
                              42,
                              Repair::Of(Repair::Trigger::kRequest, 0, "is to be resynced")}},
                            {16420, {}}};
  return {.epoch = 7,
          .progress = Progress{.source = {"postgres",
                                          {{"systemId", "7301234567890123456"},
                                           {"database", "商店"},
                                           {"slot", "shop"}}},
                               .timeline = 2,
                               .owner = "0b1c",
                               .generation = 3,
                               .offset = {0x16B374E000, "16/B374E000"},
                               .last_commit = Commit{{0x16B374D848, "16/B374D848"},
                                                     5'000'000'000,
                                                     WallTime(1'709'280'000'123'456us)},
                               .request_id = "first",
                               .tables = SharedTables(tables)},
          .lost = true,
          .gap = Gap{{"SlotLost", "the slot shop is gone.", WallTime(1'709'280'001s)}, true},
          .selection = TableSelection{{pattern("public.*"), pattern(R"(app."My.Table")")},
                                      {pattern("public.tmp_*")}},
          .source_state =
              R"({"keys":{"16409":["tenant","id"],"16417":[]},)"
              R"("tableVersions":[{"attachedBy":731,"changedAt":"16/3","file":16600,"id":16409,)"
              R"("lapses":4000000000,"modifiers":{"note":[1043,54]},"name":["public","t_1"],)"
              R"("parallel":true,"partition":16412,"root":["public","t"],"since":"16/1",)"
              R"("toast":16415,"until":"16/2"}]})"};
}

constexpr TableId kFormerId = 4'294'967'295;

TableDefinitions DefinitionsOfVersionTwo() {
  const ColumnType code{TypeKind::kDecimal, 8, 10, 2, {}, "code", true, "numeric"};
  const ColumnType mood{.kind = TypeKind::kEnum, .labels = {"sad", "ok"}, .declared = "mood"};
  const Column moods{"moods", {.declared = "mood[]", .element = {mood}}, false, "", 3};
  const TableSchema table{{"public", "t"}, {{"id", code, true, "7", 1}, moods}, {0}, 16409, true};
  const TableSchema gone{{"public", "gone"}, {{"id", code, true, "7", -1}}, {0}, kFormerId};
  const TablePart part{16600, 16415, 731, true, "t_1", "DEFAULT", 0x16B374D848};
  return {
      {{16409,
        {std::make_shared<TableSchema>(table), {{"by_mood", {3, 1}}}, 77, {"tel"}, false, true}},
       {kFormerId, {.schema = std::make_shared<TableSchema>(gone), .key_only = true}}},
      {{16409, {{{16412, part}}, {{16503, 9}}, 3, 1, 11, 12, 13, 14, 15, 16, 17}}}};
}

Checkpoint VersionTwo() {
  Checkpoint checkpoint = VersionOne();
  TrackedTables tables = *checkpoint.progress->tables;
  tables.fingerprints[16409] = {16500, 4'000'000'001, 16600};
  tables.state.snapshots[16420].ranges = {{"0a1b:31", "0a1b:35"}, {"0a1b:35", ""}};
  tables.names = {{16409,
                   {.names = {{"public", "t_new"}, {"public", "t"}},
                    .columns = {{1, {{"id"}}}, {2, {{"tel", "phone"}, true}}}}},
                  {16430, {{{"public", "t_copy"}}, {}, "phone", 0x1600000004}}};
  SubscriptionState& state = tables.state;
  state.changes_only[16417] = 4'999'999'999;
  state.snapshots[16409].repair = Repair{.trigger = Repair::Trigger::kLoss,
                                         .added = {4'999'999'998, {16412}},
                                         .changed = {.columns = {"moods"}},
                                         .topic_lost = true,
                                         .cause = "has lost records"};
  state.unrepaired[kFormerId] = {
      {.removed = true, .former = FormerTable{"0003"}, .cause = "has been dropped"},
      "It may not be read."};
  tables.definitions = Shared(DefinitionsOfVersionTwo());
  checkpoint.progress->tables = SharedTables(std::move(tables));
  checkpoint.progress->horizon = 5'000'000'001;
  checkpoint.topic_ends = {{"0a1b2c3d4e5f", 5'000'000'002}};
  checkpoint.progress->ordinal_limit = 9;
  // The source's own tests read this part.
  checkpoint.source_state = nlohmann::json::parse(Sample("checkpoint-v2")).at("sourceState").dump();
  return checkpoint;
}

std::string DefinitionsIn(const std::string& checkpoint) {
  return nlohmann::json::parse(checkpoint).value("definitions", "");
}

// Another release of zstd may compress the same text to other bytes.
std::string Decompressed(std::string checkpoint) {
  const std::string packed = DefinitionsIn(checkpoint);
  return checkpoint.replace(checkpoint.find(packed), packed.size(),
                            Decompress(FromBase64(packed).value(), 1 << 20).value());
}

std::string CheckpointReason(std::string_view text) {
  return ReasonOf([&] { (void)ParseCheckpoint(text, "it"); });
}

std::string SampleWith(std::string_view from, std::string_view to,
                       const char* sample = "checkpoint-v1") {
  std::string text = Sample(sample);
  return text.replace(text.find(from), from.size(), to);
}

TEST(CheckpointTest, OpensEachVersionWhole) {
  for (const auto& [suffix, whole] : {std::pair{"-v1", VersionOne()}, {"-v2", VersionTwo()}}) {
    const std::string checkpoint = Sample(std::string("checkpoint") + suffix);
    const std::string record = Sample(std::string("state-record") + suffix);
    EXPECT_EQ(ParseCheckpoint(checkpoint, "it"), whole);
    EXPECT_EQ(ParseStateRecord(record, "it", DefinitionsIn(checkpoint)), whole.progress);
  }
}

TEST(CheckpointTest, FormerTableWithoutItsDefinitionIsDamage) {
  const std::string record = Sample("state-record-v2");
  EXPECT_THAT(
      ErrorOf([&] { (void)ParseStateRecord(record, "it"); }),
      testing::StartsWith("CheckpointDamaged: it has a dropped table without its definition"));
}

TEST(CheckpointTest, MigratedOffsetsKeepTheirText) {
  const Progress progress = ParseStateRecord(Sample("state-record-v1"), "it");
  EXPECT_EQ(progress.offset.token, "16/B374E000");
  EXPECT_EQ(progress.last_commit.value().end.token, "16/B374D848");
}

TEST(CheckpointTest, TablesAreSerializedOnceForEachRevision) {
  const Progress progress = *VersionTwo().progress;
  const Progress later = {.offset = {1}, .tables = progress.tables};
  EXPECT_EQ(&later.tables.ToText(), &progress.tables.ToText());
}

// When this fails, the form has changed: raise the version and add samples of it.
TEST(CheckpointTest, WritesTheLatestSamples) {
  EXPECT_EQ(Decompressed(WriteCheckpoint(VersionTwo())), Decompressed(Sample("checkpoint-v2")));
  EXPECT_EQ(WriteStateRecord(*VersionTwo().progress) + "\n", Sample("state-record-v2"));
}

TEST(CheckpointTest, ReadsAHandoverThatHasNotSwitched) {
  const Checkpoint checkpoint = ParseCheckpoint(Sample("checkpoint-v2-handover"), "it");
  EXPECT_NE(checkpoint.handover.value().start.value().source.engine,
            checkpoint.progress.value().source.engine);
  EXPECT_EQ(Decompressed(WriteCheckpoint(checkpoint)),
            Decompressed(Sample("checkpoint-v2-handover")));
}

TEST(CheckpointTest, ReadsSubscriptions) {
  const Checkpoint checkpoint = ParseCheckpoint(Sample("checkpoint-v2-subscriptions"), "it");
  const SubscriptionState& active = checkpoint.progress.value().TablesOf("a")->state;
  EXPECT_EQ(active.filtered, std::set<TableId>{16386});
  EXPECT_EQ(active.redacted, std::set<TableId>{16386});
  EXPECT_EQ(active.topics.size(), 1);
  EXPECT_FALSE(active.missed_since);
  EXPECT_TRUE(checkpoint.progress->TablesOf("b")->state.missed_since);
  EXPECT_EQ(ParseCheckpoint(WriteCheckpoint(checkpoint), "it"), checkpoint);
}

TEST(CheckpointTest, StreamThatHasNotBegunRoundTrips) {
  EXPECT_EQ(ParseCheckpoint(WriteCheckpoint({}), "it"), Checkpoint());
}

RC_GTEST_PROP(CheckpointTest, AnyNumbersRoundTrip,
              (std::uint64_t large, std::uint32_t small, std::int64_t time)) {
  const Progress progress{
      .timeline = small,
      .generation = ~small,
      .offset = {~large},
      .ordinal_limit = large,
      .last_commit = Commit{{large}, ~large, WallTime(WallTime::duration(time))},
      .horizon = ~large};
  const Checkpoint checkpoint{.epoch = ~large, .progress = progress};
  RC_ASSERT(ParseCheckpoint(WriteCheckpoint(checkpoint), "it") == checkpoint);
  RC_ASSERT(ParseStateRecord(WriteStateRecord(progress), "it") == progress);
}

TEST(CheckpointTest, ServerMessageInAnotherEncodingDoesNotBlockSaving) {
  const Checkpoint checkpoint{.gap = Gap{{"SlotLost", "a\xFF"}}};
  EXPECT_EQ(ParseCheckpoint(WriteCheckpoint(checkpoint), "it").gap->incident.message, "a\uFFFD");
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
      {R"("owed":{"16409")", R"("owed":{"t")"},
      {"public.tmp_*", "tmp"},
  };
  for (const auto& [from, to] : edits) {
    EXPECT_EQ(CheckpointReason(SampleWith(from, to)), "CheckpointDamaged") << to;
  }
  const std::vector<std::pair<const char*, const char*>> later_edits{
      {R"("offset")", R"("offse")"},
      {R"("ordinalLimit":9)", R"("ordinalLimit":-9)"},
      {R"("revision")", R"("revisio")"},
      {R"("state")", R"("stat")"},
      {R"("running")", R"("runnin")"},
      {R"("horizon")", R"("horizo")"},
      {R"("repair":1)", R"("repair":2)"},
      {R"("repair":1)", R"("repai":1)"},
      {R"("loss")", R"("los")"},
      {R"("obstacle")", R"("obstacl")"},
      {R"("definitions":")", R"("definitions":"AAAA)"},
      {"5000000002", "5000000002.5"},
      {R"("after")", R"("afte")"},
      {R"("sourceState":)", R"("sourceState":1,"was":)"},
  };
  for (const auto& [from, to] : later_edits) {
    EXPECT_EQ(CheckpointReason(SampleWith(from, to, "checkpoint-v2")), "CheckpointDamaged") << to;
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
