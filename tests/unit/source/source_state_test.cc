#include "worker/source/postgres/source_state.h"

#include "common/state/checkpoint.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

// When this must change, so must the checkpoint's version.
constexpr std::string_view kWholeState =
    R"({"awaitingReconnect":[16417],)"
    R"("delayedHorizon":{"current":5000000001,"next":5000000002,"unixMicros":1709280001000000},)"
    R"("keylessFrom":{"16409":"16/4"},)"
    R"("keys":{"16409":["tenant","id"],"16417":[]},)"
    R"("safeRestarts":{"limit":"16/10","ranges":[{"from":"16/8","until":"16/10","xid":5000000000},)"
    R"({"from":"16/18","until":"16/20","xid":5000000009}],"unixMicros":1709280002000000,"waits":1},)"
    R"("tableVersions":[{"attachedBy":731,"id":16409,)"
    R"("modifiers":{"note":[1043,54]},"name":["public","t_1"],"partition":16412,)"
    R"("root":["public","t"],"since":"16/1","until":"16/2"}],)"
    R"("types":{"16500":{"enum":["sad","ok"]},"16501":{"set":["a"]},)"
    R"("16502":{"base":1043,"modifier":54}}})";

SourceState StateOfVersionOne() {
  return {.keys = {{16409, {"tenant", "id"}}, {16417, {}}},
          .table_versions = {{{"public", "t_1"},
                              16409,
                              TableName{"public", "t"},
                              {{"note", {1043, 54}}},
                              Lsn(0x1600000001),
                              Lsn(0x1600000002),
                              16412,
                              731}}};
}

SourceState WholeState() {
  using enum UserType::Kind;
  SourceState state = StateOfVersionOne();
  state.types = {{16500, {kEnum, {"sad", "ok"}}},
                 {16501, {kSet, {"a"}}},
                 {16502, {.kind = kDomain, .base = 1043, .modifier = 54}}};
  state.keyless_from = {{16409, Lsn(0x1600000004)}};
  state.awaiting_reconnect = {16417};
  state.delayed_horizon = {5'000'000'001, 5'000'000'002, WallTime(1'709'280'001s)};
  state.safe_restarts = {.ranges = {{Lsn(0x1600000008), Lsn(0x1600000010), 5'000'000'000},
                                    {Lsn(0x1600000018), Lsn(0x1600000020), 5'000'000'009}},
                         .limit = Lsn(0x1600000010),
                         .waits = 1,
                         .wait_ends = WallTime(1'709'280'002s)};
  return state;
}

TEST(SourceStateTest, OpensWhatVersionOneStored) {
  const std::string sample = ReadSourceFile("tests/data/state/checkpoint-v1.json");
  EXPECT_EQ(ParseSourceState(ParseCheckpoint(sample, "it").source_state), StateOfVersionOne());
}

TEST(SourceStateTest, KeepsItsForm) {
  EXPECT_EQ(WriteSourceState(WholeState()), kWholeState);
  EXPECT_EQ(ParseSourceState(kWholeState), WholeState());
}

// If it did not, each save would look like a change, and each poll would parse it again.
TEST(SourceStateTest, ComesBackFromACheckpointAsTheSameText) {
  const SourceState odd_names{
      .table_versions = {{{"公", "a\""}, 1, {}, {{"v", {1043, -1}}}, Lsn(5), Lsn(9)},
                         {{"s", "part"}, 1, TableName{"s", "root"}}}};
  for (const SourceState& state : {SourceState(), WholeState(), odd_names}) {
    const Checkpoint checkpoint{.source_state = WriteSourceState(state)};
    EXPECT_EQ(ParseCheckpoint(WriteCheckpoint(checkpoint), "it"), checkpoint);
    EXPECT_EQ(ParseSourceState(checkpoint.source_state), state);
  }
  EXPECT_EQ(ParseSourceState(""), SourceState());
}

RC_GTEST_PROP(SourceStateTest, AnyNumbersRoundTrip, (std::uint64_t large, std::uint32_t id)) {
  const SourceState state{
      .keys = {{id, {"k"}}},
      .keyless_from = {{id, Lsn(~large)}},
      .table_versions = {{.id = id, .since = Lsn(large), .attached_by = ~id}},
      .safe_restarts = SafeRestarts{.ranges = {{Lsn(~large), Lsn(large), large}}}};
  RC_ASSERT(ParseSourceState(WriteSourceState(state)) == state);
}

TEST(SourceStateTest, WrongFieldIsDamageAndNeverADefault) {
  const std::vector<std::pair<std::string_view, std::string_view>> edits{
      {R"("16409":[)", R"("t":[)"},
      {R"({"16409":["tenant","id"],"16417":[]})", R"([["id"]])"},
      {"16/4", "16"},
      {"[16417]", "[-1]"},
      {"731", "4294967296"},
      {R"("id":16409,)", ""},
      {R"("since":"16/1")", R"("since":"16")"},
      {"[1043,54]", "[1043]"},
      {R"("base")", R"("bas")"},
      {R"("ranges":[)", R"("ranges":[],"were":[)"},
      {"}}}", "}}"},
  };
  for (const auto& [from, to] : edits) {
    std::string text(kWholeState);
    text.replace(text.find(from), from.size(), to);
    EXPECT_EQ(ReasonOf([&] { (void)ParseSourceState(text); }), "CheckpointDamaged") << from;
  }
}

TEST(SourceStateTest, TheWidestTablesGiveUpTheirModifiersToFitABudget) {
  std::vector<TableVersion> versions{{{"s", "narrow"}, 1, {}, {{"v", {1043, 9}}}},
                                     {{"s", "wide"}, 2}};
  for (int i = 0; i < 100; ++i) versions[1].modifiers[fmt::format("c{}", i)] = {1043, 9};
  const std::vector<TableVersion> whole = versions;
  const std::size_t bytes = WriteSourceState({.table_versions = versions}).size();
  EXPECT_TRUE(ShrinkToFit(versions, bytes));
  EXPECT_EQ(versions, whole);

  EXPECT_TRUE(ShrinkToFit(versions, bytes - 30));
  EXPECT_EQ(versions[0], whole[0]);
  EXPECT_THAT(versions[1].modifiers, testing::IsEmpty());

  EXPECT_FALSE(ShrinkToFit(versions, 50));
  EXPECT_EQ(versions.size(), 2U);
}

TEST(SourceStateCacheTest, ParsesNeitherTheStoredTextNorItsSuccessorAgain) {
  SourceStateCache cache;
  const std::string stored = WriteSourceState(StateOfVersionOne());
  const auto first = cache.Parse(stored);
  EXPECT_EQ(*first, StateOfVersionOne());
  const std::string next = cache.Write(WholeState());
  EXPECT_EQ(next, kWholeState);
  EXPECT_EQ(cache.Parse(stored), first);

  const auto second = cache.Parse(next);
  EXPECT_EQ(*second, WholeState());
  EXPECT_EQ(cache.Parse(cache.Write(WholeState())), second);
  EXPECT_EQ(cache.Write(StateOfVersionOne()), stored);
  EXPECT_EQ(cache.Parse(next), second);
}

}  // namespace
}  // namespace vastcdc::postgres
