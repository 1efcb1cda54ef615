#include "worker/source/postgres/decoding/transaction_assembler.h"

#include "tests/unit/source/playback.h"
#include "tests/unit/source/wire.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using wire::Data;

TEST(TransactionAssemblerTest, EachCheckOfTheStreamHasItsOwnReason) {
  const std::string begin = Data(wire::Begin(200));
  const std::string commit = Data(wire::Commit(200, 210));
  const std::string row = wire::Insert(1, {"1", "a"});
  struct Case {
    const char* rule;
    Lines frames;
    const char* reason;
  };
  const std::vector<Case> cases{
      {"a commit needs a begin", {commit}, "UnpairedTransaction"},
      {"transactions do not nest", {begin, Data(wire::Begin(200, 8))}, "UnpairedTransaction"},
      {"a row needs a transaction", {Data(row)}, "UnpairedTransaction"},
      {"a truncate needs one too", {Data(wire::Truncate({1}))}, "UnpairedTransaction"},
      {"the commit is where it was said to be",
       {begin, Data(wire::Commit(201, 210))},
       "CommitMismatch"},
      {"and when", {begin, Data(wire::Commit(200, 210, 1))}, "CommitMismatch"},
      {"a commit ends after it starts", {begin, Data(wire::Commit(200, 200))}, "CommitMismatch"},
      {"no commit lies before the start",
       {Data(wire::Begin(90)), Data(wire::Commit(90, 100))},
       "CommitOutOfOrder"},
      {"no row lies past its commit", {begin, Data(row, 201)}, "RowPastCommit"},
      {"nor a truncate", {begin, Data(wire::Truncate({1}), 201)}, "RowPastCommit"},
      {"a row's table is described", {begin, Data(wire::Insert(2, {"1"}))}, "UnknownRelation"},
      {"as is each truncated one", {begin, Data(wire::Truncate({1, 2}))}, "UnknownRelation"},
      {"names are UTF-8", {Data(wire::Relation(wire::Table(2, 'f', "\xD5\xC5")))}, "BadEncoding"},
  };
  for (const auto& [rule, frames, reason] : cases) {
    AssemblerOptions options = PlaybackOptions();
    options.start = Lsn(100);
    Playback playback(options);
    playback.Feed({Data(wire::Relation(wire::Table(1)))});
    const Lines& fed = frames;
    EXPECT_EQ(ReasonOf([&] { playback.Feed(fed); }), reason) << rule;
    EXPECT_THAT(playback.positions, IsEmpty()) << rule;
  }
}

TEST(TransactionAssemblerTest, KeepsThePlaceOfARowThatTheServerMayHaveMisread) {
  AssemblerOptions options = PlaybackOptions();
  options.misread = {1};
  Playback playback(options);
  playback.Transact({wire::Relation(wire::Table(1)), wire::Relation(wire::Table(2)),
                     wire::Insert(1, {"1"}), wire::Insert(1, {"2", "a"}), wire::Insert(2, {"3"})});
  EXPECT_THAT(playback.errors, ElementsAre(RowError::kMisread, RowError::kNone, RowError::kShape));
}

TEST(TransactionAssemblerTest, RefusesACommitAtOrBehindAPositionThatItGaveOut) {
  const Lines transaction{Data(wire::Begin(200)), Data(wire::Commit(200, 210))};
  for (const Lines& earlier : {transaction, Lines{wire::Keepalive(210)}}) {
    Playback playback;
    playback.Feed(earlier);
    EXPECT_EQ(ReasonOf([&] { playback.Feed(transaction); }), "CommitOutOfOrder");
  }
}

TEST(TransactionAssemblerTest, GivesNothingOutBeforeTheCommit) {
  Playback playback;
  playback.Feed({Data(wire::Begin(200, 7, 5)), Data(wire::Relation(wire::Table(1))),
                 Data(wire::Insert(1, {"1", "a"}), 150), wire::Keepalive(205),
                 Data(wire::Insert(1, {"2", "b"}), 150)});
  EXPECT_THAT(playback.positions, IsEmpty());
  playback.Feed({Data(wire::Commit(200, 210, 5))});
  EXPECT_THAT(playback.commits,
              ElementsAre(Commit{OffsetOf(Lsn(210)), 7, WallTime(946'684'800'000'005us)}));
  EXPECT_THAT(playback.changes, ElementsAre("insert t (1,a)", "insert t (2,b)"));
}

TEST(TransactionAssemblerTest, KeepalivesMoveThePositionOnlyForward) {
  AssemblerOptions options = PlaybackOptions();
  options.start = Lsn(100);
  Playback playback(options);
  for (const unsigned position : {50, 100, 120, 120, 110, 130}) {
    playback.Feed({wire::Keepalive(position)});
  }
  EXPECT_THAT(playback.positions, ElementsAre(Lsn(120), Lsn(130)));
  EXPECT_THAT(playback.commits, IsEmpty());
}

TEST(TransactionAssemblerTest, RepeatedBeginKeepsTheRowsBeforeIt) {
  EXPECT_THAT(Playback().Transact({wire::Relation(wire::Table(1)), wire::Insert(1, {"1", "a"}),
                                   wire::Begin(100), wire::Insert(1, {"2", "b"})}),
              ElementsAre("insert t (1,a)", "insert t (2,b)"));
}

TEST(TransactionAssemblerTest, TablesThatAreNotSelectedStillMakeACommit) {
  AssemblerOptions options = PlaybackOptions();
  options.selection.exclude.push_back(*TablePattern::Parse("public.other"));
  Playback playback(options);
  EXPECT_THAT(playback.Transact({wire::Relation(wire::Table(2, 'f', "other")),
                                 wire::Insert(2, {"not a number"})}),
              IsEmpty());
  EXPECT_EQ(playback.commits.size(), 1);
  EXPECT_THAT(playback.Transact({wire::Relation(wire::Table(1)), wire::Truncate({2, 1})}),
              ElementsAre("truncate t"));
}

TEST(TransactionAssemblerTest, EachRowHasTheSchemaOfItsOwnTime) {
  RelationMessage altered = wire::Table(1, 'f', "renamed");
  altered.columns.push_back({"added", true, 16});
  Playback playback;
  EXPECT_THAT(playback.Transact({wire::Relation(wire::Table(1)), wire::Insert(1, {"1", "a"}),
                                 wire::Relation(altered), wire::Insert(1, {"2", "b", "t"})}),
              ElementsAre("insert t (1,a)", "insert renamed (2,b,t)"));
  EXPECT_THAT(playback.records.at(1), testing::HasSubstr(R"("added":"1")"));
}

TEST(TransactionAssemblerTest, AsksTheCatalogAgainForALabelThatItDoesNotKnow) {
  RelationMessage table = wire::Table(1);
  table.columns[1].type = FakeCatalog::kFirstUserOid;
  Playback playback;
  playback.Transact({wire::Relation(table), wire::Insert(1, {"1", "sad"})});
  playback.catalog.labels.emplace_back("calm");
  EXPECT_THAT(playback.Transact({wire::Insert(1, {"2", "calm"}), wire::Insert(1, {"3", "odd"})}),
              ElementsAre("insert t (2,calm)", "insert t (3,odd)"));
  EXPECT_THAT(playback.records.at(1), testing::HasSubstr(R"("v":"3")"));
}

TEST(TransactionAssemblerTest, NullsOfAKeyOnlyPartitionAreNotTakenForValues) {
  const std::string root = wire::Relation(wire::Table(1));
  const std::string removal = wire::Delete(1, {"1", "NULL"});
  Playback playback;
  EXPECT_THAT(playback.Transact({root, wire::Relation(wire::Table(2, 'd', "p")), removal}),
              ElementsAre("delete t (1,?)"));
  EXPECT_THAT(playback.Transact({root, wire::Relation(wire::Table(3, 'f', "q")), removal}),
              ElementsAre("delete t (1,?)"));
  EXPECT_THAT(playback.Transact({root, wire::Relation(wire::Table(2, 'f', "p")), removal}),
              ElementsAre("delete t (1,NULL)"));
}

TEST(TransactionAssemblerTest, TablesTruncatedTogetherAreNotTakenForPartitions) {
  EXPECT_THAT(
      Playback().Transact({wire::Relation(wire::Table(1)), wire::Relation(wire::Table(2, 'd', "u")),
                           wire::Truncate({1, 2}), wire::Delete(1, {"1", "NULL"})}),
      ElementsAre("truncate t", "truncate u", "delete t (1,NULL)"));
}

TEST(TransactionAssemblerTest, ConvertsNamesAndValuesThatTheServerCannot) {
  AssemblerOptions options = PlaybackOptions();
  options.raw_encoding = "GBK";
  Playback playback(options);
  // The second byte of 淺 is a backslash.
  EXPECT_THAT(playback.Transact({wire::Relation(wire::Table(1, 'f', "\xD3\xC3\xBB\xA7")),
                                 wire::Update(1, {"1", "\xD5\xC5\xC8\xFD"}, {"1", "\x9C\x5C"}),
                                 wire::Insert(1, {"2", ""}), wire::Insert(1, {"3", "\xD5"})}),
              ElementsAre("update 用户 (1,张三) (1,淺)", "insert 用户 (2,)",
                          "insert 用户 (3,\xD5) !BadText 1"));
}

TEST(TransactionAssemblerTest, StopsAtTheSpillLimit) {
  AssemblerOptions options = PlaybackOptions();
  options.spool.file_bytes = 1000;
  Playback playback(options);
  Lines messages(100, wire::Insert(1, {"1", "a"}));
  messages.front() = wire::Relation(wire::Table(1));
  EXPECT_EQ(ReasonOf([&] { playback.Transact(messages); }), "TransactionTooLarge");
  EXPECT_THAT(playback.positions, IsEmpty());
}

// As openGauss 6.0.2 sends them for a Ustore table.
TEST(TransactionAssemblerTest, LeavesOutTheInsertsThatReplaceTookBack) {
  AssemblerOptions options = PlaybackOptions();
  options.has_replace = true;
  Playback playback(options);
  const std::string insert = wire::Insert(1, {"1", "new"});
  const auto remove = [](const char* id, const char* v) { return wire::Delete(1, {id, v}); };
  EXPECT_THAT(playback.Transact({wire::Relation(wire::Table(1)), wire::Insert(1, {"7", "a"}),
                                 insert, remove("1", "old"), insert, remove("2", "old"), insert,
                                 insert, wire::Insert(1, {"8", "a"})}),
              ElementsAre("insert t (7,a)", "delete t (1,old)", "delete t (2,old)",
                          "insert t (1,new)", "insert t (8,a)"));
  EXPECT_THAT(playback.Transact({insert, insert, remove("1", "new"), insert, insert}),
              ElementsAre("insert t (1,new)", "delete t (1,new)", "insert t (1,new)"));
  EXPECT_THAT(playback.Transact({insert, remove("1", "new"), insert}), testing::SizeIs(3));
}

TEST(TransactionAssemblerTest, LooksUpTheLargeValuesThatAnInsertLacks) {
  AssemblerOptions options = PlaybackOptions();
  options.look_up = [](std::uint64_t, const TableSchema&, RowView row,
                       std::span<const std::size_t>) {
    using Values = std::vector<std::optional<std::string>>;
    return row[0].text == "1" ? std::optional(Values{"large"}) : std::nullopt;
  };
  Playback playback(options);
  EXPECT_THAT(playback.Transact({wire::Relation(wire::Table(1, 'd')),
                                 wire::Insert(1, {"1", "SAME"}), wire::Insert(1, {"2", "SAME"})}),
              ElementsAre("insert t (1,large)", "update t (2,?) (2,=)"));
}

}  // namespace
}  // namespace vastcdc::postgres
