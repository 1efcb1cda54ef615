#include "common/base/compression.h"
#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class MysqlAssemblerTest : public testing::Test {
 protected:
  MysqlAssemblerTest() { dump.Rotate(); }

  static void InsertAlone(BinlogPlayback& into, int id) {
    into.Begin();
    into.Insert(id);
    into.Commit();
  }
  static void Prepare(BinlogPlayback& into, char name, int id) {
    into.Begin(fmt::format("XA START X'{:x}',X'',1", static_cast<int>(name)));
    into.Insert(id);
    into.Query("XA END");
    into.Send(EventType::kXaPrepare, Unhex("00 01000000 01000000 00000000") + name);
  }
  // Why the one table is to be resynced.
  std::string CauseOfRepair() {
    const LoggedRepairs repairs = dump.assembler().TakeRepairs().value_or(LoggedRepairs());
    return repairs.empty() ? "none" : repairs.at(1).cause;
  }

  BinlogPlayback dump;
};

TEST_F(MysqlAssemblerTest, HandsOutATransactionOnlyAtItsCommit) {
  dump.Begin();
  dump.Insert(1);
  dump.Insert(2);
  dump.Take(EventBytes(EventType::kHeartbeat, "binlog.000001", 90'000));
  EXPECT_FALSE(dump.assembler().Pause());
  EXPECT_THAT(dump.transactions(), IsEmpty());
  dump.Commit();
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 1, +t 2"));
  EXPECT_EQ(dump.end().sequence, dump.position());
  EXPECT_EQ(dump.end().token, fmt::format("binlog.000001:{} server=7 created={} gtids={}:1",
                                          dump.position(), kTestTime, kTestUuid));
  EXPECT_EQ(CauseOfRepair(), "none");
}

TEST_F(MysqlAssemblerTest, AFinalRollbackDeliversNothingAndMovesOn) {
  dump.Begin();
  dump.Insert(1);
  dump.Query("ROLLBACK");
  EXPECT_EQ(dump.assembler().Pause().value().end.sequence, dump.position());
  EXPECT_FALSE(dump.assembler().Pause());
  InsertAlone(dump, 2);
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 2"));
}

TEST_F(MysqlAssemblerTest, RollsBackToTheLastSavepointOfAName) {
  dump.Begin();
  dump.Insert(1);
  dump.Query("ROLLBACK TO `set before any change`");
  for (const int id : {2, 3}) {
    dump.Insert(id);
    dump.Query("SAVEPOINT `a`");
  }
  dump.Insert(4);
  dump.Query("SAVEPOINT `b`");
  dump.Insert(5);
  dump.Query("ROLLBACK TO `A`");
  dump.Insert(6);
  dump.Query("COMMIT");
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 2, +t 3, +t 6"));
}

TEST_F(MysqlAssemblerTest, DropsWhatACrashHasLeftUnfinished) {
  dump.Begin();
  dump.Insert(1);
  const std::uint64_t first_file = dump.position();
  dump.Rotate("binlog.000002");
  InsertAlone(dump, 2);
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 2"));
  EXPECT_EQ(dump.end().sequence, first_file + dump.position());
}

TEST_F(MysqlAssemblerTest, StopsAtChangesWhoseTransactionHasNoEnd) {
  dump.Begin();
  dump.Insert(1);
  EXPECT_THAT(ErrorOf([&] { dump.Begin(); }), HasSubstr("a transaction without an end"));
}

TEST_F(MysqlAssemblerTest, StopsAtAnUnknownEventUnlessItIsIgnorable) {
  constexpr auto kUnknown = EventType{99};
  dump.Send(kUnknown, "?", 0x80);
  dump.Begin();
  dump.Send(kUnknown, "?", 0x80);
  dump.Insert(1);
  dump.Commit();
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 1"));
  EXPECT_EQ(ReasonOf([&] { dump.Send(kUnknown, "?"); }), "BadMessage");
  dump.Begin();
  EXPECT_THAT(ErrorOf([&] { dump.Send(kUnknown, "?"); }), HasSubstr("the unknown type 99"));
}

TEST_F(MysqlAssemblerTest, StopsAtRowsWithoutATableMap) {
  dump.Begin();
  EXPECT_THAT(ErrorOf([&] { dump.Send(EventType::kWriteRows, RowsBody(1, "")); }),
              HasSubstr("rows without a table map"));
}

TEST_F(MysqlAssemblerTest, AnIncidentAsksForAResyncWithOrWithoutAGtid) {
  dump.Send(EventType::kGtid, GtidBody(1));
  for (int i = 0; i < 2; ++i) {
    dump.Send(EventType::kIncident, Little(1, 3));
    EXPECT_EQ(dump.end().sequence, dump.position());
    EXPECT_EQ(CauseOfRepair(), "may have been changed by an incident");
  }
}

TEST_F(MysqlAssemblerTest, AnIncidentWithoutAGtidKeepsTheSet) {
  InsertAlone(dump, 1);
  dump.Send(EventType::kIncident, Little(1, 3));
  EXPECT_THAT(dump.end().token, HasSubstr(fmt::format("gtids={}:1", kTestUuid)));
}

TEST_F(MysqlAssemblerTest, WhatIsNotLoggedInFullAsksForAResync) {
  dump.Begin();
  dump.Query("UPDATE t SET id = id + 1");
  dump.Commit();
  EXPECT_THAT(dump.unlogged().at(1).cause, HasSubstr("a logged statement"));
  for (const EventType type : {EventType::kWriteRows, EventType::kPartialUpdateRows}) {
    dump.Begin();
    dump.Send(EventType::kTableMap, TableMapBody("t", "\x03"));
    dump.Send(type, RowsBody(1, Little(0, 1), 0));
    dump.Commit();
    EXPECT_THAT(dump.unlogged().at(1).cause, HasSubstr("only in part"));
  }
  EXPECT_THAT(dump.transactions(), IsEmpty());
}

TEST_F(MysqlAssemblerTest, WhatAnXaTransactionHasNotLoggedIsRepairedAtItsCommit) {
  dump.Begin("XA START X'61',X'',1");
  dump.Query("DELETE FROM t");
  dump.Send(EventType::kXaPrepare, Unhex("00 01000000 01000000 00000000 61"));
  InsertAlone(dump, 1);
  EXPECT_THAT(dump.unlogged(), IsEmpty());
  dump.Begin("XA COMMIT X'61',X'',1");
  EXPECT_THAT(dump.unlogged().at(1).cause, HasSubstr("a logged statement"));
}

TEST_F(MysqlAssemblerTest, ReadsNoRowByADefinitionThatDoesNotFit) {
  dump.Begin("ALTER TABLE t ADD v int");
  InsertAlone(dump, 1);
  EXPECT_THAT(dump.transactions(), IsEmpty());
  EXPECT_THAT(CauseOfRepair(), HasSubstr("do not fit its definition"));
}

TEST_F(MysqlAssemblerTest, ConvertsDdlBeforeItReadsIt) {
  dump.Send(EventType::kGtid, GtidBody(1));
  // In GBK, this character ends with a backtick.
  dump.Send(EventType::kQuery, QueryBody("RENAME TABLE t TO `\xB0\x60`", 28));
  dump.Begin("TRUNCATE `癭`");
  EXPECT_THAT(dump.transactions(), ElementsAre("0癭 "));
}

TEST_F(MysqlAssemblerTest, HoldsAPreparedTransactionUntilItsCommit) {
  Prepare(dump, 'a', 1);
  Prepare(dump, 'b', 2);
  InsertAlone(dump, 3);
  dump.Begin("XA ROLLBACK X'61',X'',1");
  dump.Begin("XA COMMIT X'62',X'',1");
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 3", "+t 2"));
  EXPECT_FALSE(Place::Parse(dump.end().token).prepared);
  dump.Begin("XA COMMIT X'63',X'',1");
  EXPECT_THAT(CauseOfRepair(), HasSubstr("prepared before the stream began"));
}

TEST_F(MysqlAssemblerTest, AfterARestartItRereadsOnlyWhatIsStillPrepared) {
  const std::uint64_t before = dump.position();
  const auto write = [](BinlogPlayback& into) {
    Prepare(into, 'a', 1);
    InsertAlone(into, 2);
  };
  write(dump);
  const Place place = Place::Parse(dump.end().token);
  ASSERT_EQ(place.prepared.value().at.position, before);
  BinlogPlayback again(place);
  again.Rotate("binlog.000001", before);
  EXPECT_FALSE(again.assembler().Pause());
  write(again);
  again.Begin("XA COMMIT X'61',X'',1");
  EXPECT_THAT(again.transactions(), ElementsAre("+t 1"));
}

TEST_F(MysqlAssemblerTest, UnpacksACompressedTransactionUpToItsEnd) {
  using enum EventType;
  const auto query = [](const char* sql) { return EventBytes(kQuery, QueryBody(sql)); };
  const std::string start = query("BEGIN") + EventBytes(kTableMap, TableMapBody("t", "\x03")) +
                            EventBytes(kWriteRows, RowsBody(1, '\0' + Little(1, 4)));
  const auto send = [&](const std::string& events) {
    dump.Send(kGtid, GtidBody(1));
    dump.Send(kTransactionPayload, '\0' + Compress(events));
  };
  send(start + query("COMMIT"));
  EXPECT_THAT(dump.transactions(), ElementsAre("+t 1"));
  EXPECT_EQ(dump.end().sequence, dump.position());
  const std::string more = query("SAVEPOINT a") + query("ROLLBACK") + query("ROLLBACK TO a");
  EXPECT_THAT(ErrorOf([&] { send(start + more); }), HasSubstr("after its end"));
}

}  // namespace
}  // namespace vastcdc::mysql
