#include "common/base/text.h"
#include "tests/unit/plugins/named_playback.h"
#include "tests/unit/source/wire.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string Cell(const std::string& name, db::Oid type, const std::string& value) {
  return fmt::format(R"({{"name":"{}","typeoid":{},"value":{}}})", name, type, value);
}

std::string Id(int id = 1) { return Cell("id", 23, std::to_string(id)); }
std::string Note() { return Cell("v", 1043, R"("a")"); }

std::string Row(char action, const Lines& columns, const Lines& identity = {},
                const std::string& table = "t") {
  return fmt::format(R"({{"action":"{}","schema":"public","table":"{}"{}{}}})", action, table,
                     action == 'D' ? "" : R"(,"columns":[)" + Join(columns, ",") + "]",
                     identity.empty() ? "" : R"(,"identity":[)" + Join(identity, ",") + "]");
}

// Through wal2json. Today t is (id int PRIMARY KEY, v varchar(9)), since transaction 100.
class RowMatcherTest : public testing::Test {
 protected:
  RowMatcherTest() {
    playback_.names.ancestors[table_] = {{1, table_, 100}};
    today() = {'f',
               {{{"id", true, 23}, "integer"},
                {{"v", false, 1043, 13}, "character varying", false, true, 100}}};
  }

  TableToday& today() { return playback_.names.tables[1]; }

  // Each transaction is 100 bytes of log, with its rows at the start.
  Lines Transact(std::uint64_t xid, const Lines& rows) {
    const std::uint64_t start = std::exchange(end_, end_ + 100);
    const auto edge = [&](char action) {
      return wire::Data(fmt::format(
          R"({{"action":"{}","xid":{},"timestamp":"2024-03-01 12:00:00+00","lsn":"{}","nextlsn":"{}"}})",
          action, xid, Lsn(end_ - 10).ToString(), Lsn(end_).ToString()));
    };
    Lines frames{edge('B')};
    for (const std::string& row : rows) frames.push_back(wire::Data(row, start));
    frames.push_back(edge('C'));
    playback_.changes.clear();
    playback_.Feed(frames);
    return playback_.changes;
  }

  const TableSchema& schema() const { return playback_.schemas.back(); }

  const TableName table_{"public", "t"};
  NamedPlayback playback_{MakeWal2jsonDecoder(/*nan_is_null=*/true), {"t"}};
  std::uint64_t end_ = 100;
};

TEST_F(RowMatcherTest, ValuesComeInPgoutputsForms) {
  EXPECT_THAT(Transact(101, {R"({"action":"M","content":")"
                             "\xff\"}",
                             Row('I', {Id(), Cell("b", 16, "false"), Cell("x", 17, R"("00ff")"),
                                       Cell("n", 1700, "12345678901234567890123.50"),
                                       Cell("s", 701, R"("NaN")"), Cell("z", 23, "null")})}),
              ElementsAre(R"(insert t (1,f,\x00ff,12345678901234567890123.50,NaN,NULL))"));
  EXPECT_EQ(playback_.commits.back().info->commit_start, 190U);
  EXPECT_EQ(playback_.commits.back().info->commit_id, 101U);
}

TEST_F(RowMatcherTest, ANullThatCannotBeOneIsABadValue) {
  EXPECT_THAT(Transact(101, {Row('I', {Id(), Cell("n", 1700, "null")})}),
              ElementsAre("insert t (1,null) !BadValue 1"));
}

TEST_F(RowMatcherTest, WhatIsLeftOutIsUnchangedOrUnlogged) {
  EXPECT_THAT(
      Transact(101, {Row('U', {Id(2)}, {Id(), Note()}), Row('D', {}, {Id()}),
                     Row('U', {Id(2)}, {Id()}), Row('D', {}, {Id(), Cell("v", 1043, "null")})}),
      ElementsAre("update t (1,a) (2,a)", "delete t (1,?)", "update t (1,?) (2,=)",
                  "delete t (1,NULL)"));
}

TEST_F(RowMatcherTest, AWholeRowHasTheColumnsOfItsOwnTime) {
  const std::string gone = Cell("gone", 20, "5");
  EXPECT_THAT(Transact(99, {Row('D', {}, {gone, Id()}), Row('I', {Id()}), Row('I', {Id(), Note()}),
                            Row('I', {Id(), Cell("v", 16, "true")})}),
              ElementsAre("delete t (5,1)", "insert t (1)", "insert t (1,a)", "insert t (1,t)"));
  EXPECT_THAT(playback_.schemas.front().key, ElementsAre(1));
  EXPECT_EQ(schema().columns.at(1).type.kind, TypeKind::kBoolean);
}

TEST_F(RowMatcherTest, APartOfAnOldRowIsTheKeyOfItsTime) {
  today().identity = 'd';
  EXPECT_THAT(Transact(99, {Row('D', {}, {Note()})}), ElementsAre("delete t (?,a)"));
  EXPECT_THAT(schema().key, ElementsAre(1));
}

TEST_F(RowMatcherTest, GeneratedColumnsAreLeftOut) {
  today().columns.at(1).generated = true;
  EXPECT_THAT(Transact(101, {Row('I', {Id(), Note()})}), ElementsAre("insert t (1)"));
}

TEST_F(RowMatcherTest, ARowWithoutItsValuesHasARowError) {
  EXPECT_THAT(Transact(101, {Row('I', {}), Row('D', {}), Row('U', {Id(), Note()})}),
              ElementsAre("insert t !RowMismatch 0", "delete t (?,?) !KeyMissing 0",
                          "update t (?,?) (1,a) !KeyMissing 0"));
}

TEST_F(RowMatcherTest, AModifierIsTheRememberedOneUntilItsChange) {
  playback_.versions.Set(TableVersions({{table_, 1, {}, {{"v", {1043, 9}}}, Lsn(), Lsn(1000)}}));
  Transact(99, {Row('I', {Id(), Note()})});
  EXPECT_EQ(schema().columns.at(1).type.length, 5);
  Transact(101, {Row('I', {Id(), Note()})});
  EXPECT_EQ(schema().columns.at(1).type.length, 9);
}

TEST_F(RowMatcherTest, AModifierIsTodaysOnceItsChangeHasCommittedWhateverTheIds) {
  playback_.versions.Set(TableVersions({{table_, 1, {}, {{"v", {1043, 9}}}, Lsn(), Lsn(1000)}}));
  Transact(100, {});
  Transact(99, {Row('I', {Id(), Note()})});
  EXPECT_EQ(schema().columns.at(1).type.length, 9);
}

TEST_F(RowMatcherTest, NoValueHasMorePlacesThanItsType) {
  const auto numeric = [](int scale) { return (10 << 16 | scale) + 4; };
  today().columns.at(1) = {{"v", false, 1700, numeric(1)}, "numeric", false, true, 100};
  today().columns.push_back({{"at", false, 1114, 3}, "timestamp", false, false, 100});
  playback_.versions.Set(TableVersions({{table_, 1, {}, {{"v", {1700, numeric(3)}}}}}));
  const auto scale_of = [&](std::uint64_t xid, const std::string& value) {
    Transact(xid, {Row('I', {Id(), Cell("v", 1700, value)})});
    return schema().columns.at(1).type.scale;
  };
  EXPECT_EQ(scale_of(101, "1.5"), 1);
  EXPECT_EQ(scale_of(102, "1.125"), 3);
  EXPECT_EQ(scale_of(103, "1.12345"), std::nullopt);
  EXPECT_EQ(scale_of(104, "1.500"), 1);
  Transact(105, {Row('I', {Id(), Cell("at", 1114, R"("2024-03-01 12:00:00.123456")")})});
  EXPECT_NE(schema().columns.at(1).type.precision, 3);
}

TEST_F(RowMatcherTest, OnePollCoversTheTransactionsThatHadEnded) {
  playback_.names.log_end = Lsn(350);
  const Lines insert{Row('I', {Id(), Note()})};
  Transact(101, insert);
  Transact(102, {});
  Transact(103, insert);
  EXPECT_EQ(playback_.names.polls, 1);

  playback_.names.log_end = Lsn(1000);
  playback_.names.open = {105};
  Transact(104, insert);
  EXPECT_EQ(playback_.names.polls, 2);
  Transact(105, insert);
  EXPECT_EQ(playback_.names.polls, 3);
}

TEST_F(RowMatcherTest, DdlAmongRowsShowsAtOnce) {
  playback_.names.log_end = Lsn(150);
  const Lines insert{Row('I', {Id(), Note()})};
  Transact(101, insert);
  today().columns.at(1).column.modifier = 24;
  playback_.catalog.keys = {{"v"}};
  playback_.names.altered = {1};
  Transact(102, insert);
  EXPECT_EQ(schema().columns.at(1).type.length, 20);
  EXPECT_THAT(schema().key, ElementsAre(1));
}

TEST_F(RowMatcherTest, AnUnchangedValueIsMarkedThoughOtherColumnsHaveChangedSince) {
  today().identity = 'd';
  EXPECT_THAT(Transact(99, {Row('U', {Id(), Cell("gone", 20, "5")}, {Id()})}),
              ElementsAre("update t (1,?,?) (1,5,=)"));
  EXPECT_EQ(schema().columns.back().name, "v");
}

TEST_F(RowMatcherTest, ANameIsTheFormerTablesUntilTheCommitThatTookIt) {
  playback_.names.ancestors[table_] = {{2, table_, 100}};
  for (const std::uint64_t xid : {98, 101}) {
    EXPECT_THAT(Transact(xid, {Row('I', {Id()})}), ElementsAre("insert t (1)")) << xid;
    EXPECT_EQ(schema().id, 1U);
  }
  EXPECT_THAT(Transact(100, {Row('I', {Id()})}), ElementsAre("insert t (1)"));
  EXPECT_THAT(Transact(99, {Row('I', {Id()})}), IsEmpty());
}

TEST_F(RowMatcherTest, SoIsANameThatWasTakenByRenamingASchema) {
  playback_.names.ancestors[table_] = {{2, table_, 100, 102}};
  Transact(100, {});
  EXPECT_THAT(Transact(101, {Row('I', {Id()})}), ElementsAre("insert t (1)"));
  Transact(102, {});
  EXPECT_THAT(Transact(103, {Row('I', {Id()})}), IsEmpty());
}

TEST_F(RowMatcherTest, ATransactionThatMakesATableAnewWritesToTheNewOne) {
  playback_.names.ancestors[table_] = {{2, table_, 100}};
  today() = {};
  EXPECT_THAT(Transact(100, {Row('I', {Id()})}), IsEmpty());
}

TEST_F(RowMatcherTest, APartitionsRowsAreItsRootsFromItsAttachmentToItsDetachment) {
  const TableName part{"public", "part"};
  const Lines insert{Row('I', {Id(), Note()}, {}, "part")};
  const auto alter = [&](std::vector<NameToday> ancestors) {
    playback_.names.ancestors[part] = std::move(ancestors);
    playback_.names.altered = {2};
  };
  playback_.names.log_end = Lsn(1);
  alter({{2, part, 90}});
  EXPECT_THAT(Transact(101, insert), IsEmpty());
  alter({{2, part, 102, 0, 102}, {1, table_, 100}});
  EXPECT_THAT(Transact(103, insert), IsEmpty());
  Transact(102, {Row('I', {Id(), Note()})});
  EXPECT_THAT(Transact(104, insert), ElementsAre("insert t (1,a)"));

  playback_.versions.Set(
      TableVersions({{table_, 1}, {.name = part, .id = 1, .root = table_, .partition = 2}}));
  alter({{2, part, 105}});
  EXPECT_THAT(Transact(106, insert), ElementsAre("insert t (1,a)"));
  Transact(105, {Row('I', {Id(), Note()})});
  EXPECT_THAT(Transact(107, insert), IsEmpty());
}

TEST_F(RowMatcherTest, AnAttachmentThatTheStreamDoesNotShowCountsFromThePollThatSawIt) {
  const TableName part{"public", "part"};
  playback_.names.ancestors[part] = {{2, part, 50, 0, 50}, {1, table_, 100}};
  playback_.versions.Set(TableVersions(
      {{table_, 1}, {.name = part, .id = 1, .root = table_, .since = Lsn(200), .partition = 2}}));
  const Lines insert{Row('I', {Id(), Note()}, {}, "part")};
  EXPECT_THAT(Transact(101, insert), IsEmpty());
  EXPECT_THAT(Transact(102, insert), ElementsAre("insert t (1,a)"));
}

TEST_F(RowMatcherTest, APartitionThatWasAttachedLongAgoStaysOneUnderANewName) {
  const TableName renamed{"public", "renamed"};
  playback_.names.ancestors[renamed] = {{2, renamed, 100, 0, 50}, {1, table_, 50}};
  playback_.versions.Set(TableVersions(
      {{table_, 1}, {.name = {"public", "part"}, .id = 1, .root = table_, .partition = 2}}));
  EXPECT_THAT(Transact(101, {Row('I', {Id(), Note()}, {}, "renamed")}),
              ElementsAre("insert t (1,a)"));
}

TEST_F(RowMatcherTest, ATableIsServedFromItsPositionOn) {
  playback_.versions.Set(TableVersions({{.name = table_, .id = 1, .since = Lsn(200)}}));
  EXPECT_THAT(Transact(101, {Row('I', {Id(1)})}), IsEmpty());
  EXPECT_THAT(Transact(102, {Row('I', {Id(2)})}), ElementsAre("insert t (2)"));
}

TEST_F(RowMatcherTest, APartitionHasItsRootsNameAndOrderButEmptiesNothing) {
  const TableName part{"public", "part"};
  playback_.names.ancestors[part] = {{2, part, 100}, {1, table_, 100}};
  EXPECT_THAT(
      Transact(101, {Row('I', {Note(), Id()}, {}, "part"), Row('T', {}, {}, "part"), Row('T', {})}),
      ElementsAre("insert t (1,a)", "truncate t"));
}

TEST(NamedAssembler, ChecksWhatMppdbTellsOfATransaction) {
  const auto reason = [](const Lines& frames) {
    NamedPlayback playback(MakeMppdbDecoder(), {"t"});
    return ReasonOf([&] { playback.Feed(frames); });
  };
  const std::string begin = wire::Data("BEGIN 7");
  const std::string commit = wire::Data("COMMIT 7 (at 2024-03-01 12:00:00+00) CSN 3", 50);
  const std::string truncate = "table public.t: TRUNCATE: (no-flags)";
  EXPECT_EQ(reason({begin, wire::Data("prefix: deparse"), wire::Data(truncate, 49), commit}),
            "no error");
  EXPECT_EQ(reason({begin, wire::Data(truncate, 50), commit}), "RowPastCommit");
  EXPECT_EQ(reason({wire::Data("BEGIN 8"), commit}), "CommitMismatch");
  EXPECT_EQ(reason({begin, wire::Data("BEGIN 8")}), "UnpairedTransaction");
  EXPECT_EQ(reason({wire::Data(truncate)}), "UnpairedTransaction");
  EXPECT_EQ(reason({begin, commit, begin, commit}), "CommitOutOfOrder");
  EXPECT_EQ(reason({wire::Data("ABORT 7")}), "BadMessage");
}

TEST(TableVersionsTest, KeepsAFormerNameUntilItsChangesHavePassed) {
  const TableName former{"public", "a"};
  const std::vector<TableVersion> today{{{"public", "b"}, 1}, {{"public", "c"}, 2}};
  const TableVersions first = TableVersions().Next({{former, 1}}, Lsn(10), std::nullopt);
  EXPECT_EQ(first.Find(1, Lsn(5))->since, Lsn());

  const TableVersions second = first.Next(today, Lsn(50), Lsn(20)).Next(today, Lsn(60), Lsn(49));
  EXPECT_EQ(second.Find(former, Lsn(49))->id, 1U);
  EXPECT_EQ(second.Find(former, Lsn(50)), nullptr);
  EXPECT_EQ(second.Find(1, Lsn(50))->since, Lsn());
  EXPECT_EQ(second.Find(2, Lsn(50))->since, Lsn(50));
  EXPECT_THAT(MembersOf(second.entries()), ElementsAre(1, 2));

  EXPECT_EQ(second.Next(today, Lsn(70), Lsn(50)).entries(), today);
  EXPECT_EQ(second.Next(today, Lsn(30), Lsn(20)).entries(), today) << "the log went back";
}

}  // namespace
}  // namespace vastcdc::postgres
