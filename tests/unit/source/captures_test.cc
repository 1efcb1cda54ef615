// The recorded openGauss streams, from their frames to Canal's messages.

#include <algorithm>

#include "common/base/text.h"
#include "tests/unit/source/playback.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/testing.h"
#include "worker/source/postgres/decoding/frames.h"

namespace vastcdc::postgres {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Lines RecordedFrames(const std::string& name) { return StreamFrames(ReadCapture(name), true); }

// The frames of each connection that streamed anything.
std::vector<Lines> RecordedStreams(const std::string& name) {
  std::vector<Lines> streams(1);
  for (const CaptureLine& line : ReadCapture(name)) {
    if (line.type == '\0') streams.emplace_back();
    if (line.type == 'd' && line.from_server) streams.back().push_back(line.body);
  }
  std::erase(streams, Lines());
  return streams;
}

TEST(CaptureTest, RowChanges) {
  Playback playback;
  playback.Feed(RecordedFrames("pgoutput-dml"));
  std::string large;
  while (large.size() < 3000) large += "0123456789";
  EXPECT_EQ(
      playback.changes,
      (Lines{"insert users (1,yibao,NULL)", R"(insert users (2,张三,it's "q" \ null))",
             "update users (1,?,?) (1,ming,NULL)",
             R"(update users (2,?,?) (3,张三,it's "q" \ null))", "delete users (1,?,?)",
             "insert orders (1001,2,.50,null)", "update orders (1001,2,.50,null) (1001,3,.50,NULL)",
             "delete orders (1001,3,.50,NULL)", "insert 订单 A.b (1,line\nbreak\t😀)",
             "insert users (4,toast," + large + ")",
             "update users (4,?,?) (4,toast2," + large + ")", "insert users (5,after ddl,30)",
             "truncate users"}));
}

TEST(CaptureTest, BeforeVersion6NothingShowsThatRowsAfterDdlAreLeftOut) {
  const std::vector<CaptureLine> capture = ReadCapture("rows-after-ddl", "5.0.5");
  Playback playback;
  playback.Feed(StreamFrames(capture, true));
  EXPECT_THAT(playback.changes, ElementsAre("insert users (1,a)", "update users (1,?) (1,b)",
                                            "insert users (2,before)", "delete users (3,?)"));
  EXPECT_EQ(std::ranges::count(capture, std::optional('N'), &CaptureLine::type), 0);
}

TEST(CaptureTest, EmptyTransactionsMoveThePositionAndAreNoCommits) {
  Playback playback;
  playback.Feed(RecordedFrames("pgoutput-dml"));
  ASSERT_EQ(playback.commits.size(), 10);
  EXPECT_EQ(playback.commits[0],
            (Commit{OffsetOf(Lsn(0x240DEC8)), 12894, WallTime(1'798'174'988'827'788us)}));
  EXPECT_EQ(playback.commits[4].xid, 12898);
  EXPECT_EQ(playback.commits[5].xid, 12903);
  EXPECT_THAT(playback.positions, testing::Contains(Lsn(0x240E820)));
  EXPECT_EQ(std::ranges::adjacent_find(playback.positions, std::greater_equal()),
            playback.positions.end());
}

TEST(CaptureTest, RowChangesAsCanalMessages) {
  Playback playback;
  playback.Feed(RecordedFrames("pgoutput-dml"));
  ASSERT_EQ(playback.records.size(), 13);
  EXPECT_EQ(playback.records[6],
            R"j({"data":[{"id":"1001","qty":"3","total":"0.50","memo":null}],"database":"public",)j"
            R"j("es":1798174988848,"gtid":"","id":1,"isDdl":false,"mysqlType":{"id":"bigint",)j"
            R"j("qty":"int","total":"decimal(10,2)","memo":"longtext"},)j"
            R"j("old":[{"qty":"2","memo":"null"}],"pkNames":["id"],"sql":"",)j"
            R"j("sqlType":{"id":-5,"qty":4,"total":3,"memo":2005},"table":"orders","ts":0,)j"
            R"j("type":"UPDATE"})j");
  EXPECT_EQ(playback.keys[3], R"({"id":"3"})");
  EXPECT_THAT(playback.records[3], HasSubstr(R"("old":[{"id":"2"}])"));
  EXPECT_THAT(playback.records[4], StartsWith(R"({"data":[{"id":"1"}],)"));
  EXPECT_EQ(playback.keys[8], R"({"Id":"1"})");
  EXPECT_THAT(playback.records[8], HasSubstr(R"("select":"line\nbreak\t😀")"));
  EXPECT_THAT(playback.records[11],
              StartsWith(R"({"data":[{"id":"5","name":"after ddl","age":"30"}])"));
  EXPECT_THAT(playback.records[12], HasSubstr("TRUNCATE TABLE `users`"));
}

TEST(CaptureTest, KeyOnlyOldRowsAreSentUnderAnyPolicy) {
  AssemblerOptions options = PlaybackOptions();
  options.key_is_enough = false;
  Playback playback(options);
  playback.Feed(RecordedFrames("pgoutput-dml"));
  ASSERT_EQ(playback.changes.size(), 13);
  EXPECT_EQ(playback.changes[4], "delete users (1,?,?)");
  EXPECT_EQ(playback.changes[7], "delete orders (1001,3,.50,NULL)");
  EXPECT_EQ(playback.records.size(), 13);
}

TEST(CaptureTest, KindsOfStorage) {
  Playback playback;
  playback.Feed(RecordedFrames("pgoutput-storage"));
  EXPECT_THAT(playback.changes,
              ElementsAre("insert parts (1,a)", "insert parts (11,b)", "delete parts (1,?)",
                          "insert parts (12,a)", "insert ustore (1,a)", "update ustore (1,a) (1,b)",
                          "delete ustore (1,b)", "insert keyless (1,a)", "insert derived (4)"));
  EXPECT_EQ(playback.keys.at(7), "none");
}

TEST(CaptureTest, GbkDatabaseArrivesInUtf8) {
  Playback playback;
  playback.Feed(RecordedFrames("gbk-pgoutput"));
  EXPECT_THAT(playback.changes, ElementsAre("insert 用户 (1,张三)", "insert 用户 (2,淺)"));
  EXPECT_THAT(playback.records.at(1), StartsWith(R"({"data":[{"id":"2","姓名":"淺"}])"));
}

TEST(CaptureTest, ResumedStreamRepeatsOnlyWhatWasNotConfirmed) {
  const std::vector<Lines> streams = RecordedStreams("feedback");
  ASSERT_EQ(streams.size(), 3);
  AssemblerOptions options = PlaybackOptions();
  options.start = Lsn(0x2AA8C98);
  Playback first(options);
  first.Feed(streams[0]);
  EXPECT_THAT(first.positions,
              ElementsAre(Lsn(0x2AA9008), Lsn(0x2AA9110), Lsn(0x2AA9180), Lsn(0x2AA91F0)));

  options.start = Lsn(0x2AA9008);
  Playback second(options);
  second.Feed(streams[1]);
  EXPECT_THAT(second.commits, ElementsAre(first.commits.at(1)));
  EXPECT_THAT(second.changes, ElementsAre("update users (1,?,?) (1,ming,NULL)"));

  Playback broken_off(options);
  broken_off.Feed(streams[2]);
  EXPECT_THAT(broken_off.positions, testing::IsEmpty());
}

class TypesCaptureTest : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, TypesCaptureTest, testing::Values("a", "b", "pg"));

TEST_P(TypesCaptureTest, EveryValueHasItsCanalForm) {
  Playback playback;
  playback.Feed(RecordedFrames("types-" + GetParam()));
  Lines values;
  for (const std::string& record : playback.records) {
    const std::size_t start = record.find(R"("v":)") + 4;
    const std::string json = record.substr(start, record.find(R"(}],"database")") - start);
    values.push_back(json == "null" ? "NULL" : json.substr(1, json.size() - 2));
  }
  const bool oracle = GetParam() == "a";
  const std::string bytes = R"(\u0000\u0001)"
                            "\xC3\xBF";
  // clang-format off
  const Lines expected{
      "1", "0", "0", "255", "-32768", "9007199254740993",
      "0.50", "-0.50", "12.50", "NaN", "0.000", "1234567890123456789012345678901234567890.5",
      "0.1", "NaN", "0.1", "1.0E300", "-1.5E-7", "-Infinity", "-1234.50",
      "ab", oracle ? "NULL" : "", "北京😀", "北京", "long text", bytes, bytes, bytes, "5",
      oracle ? "2024-03-01 00:00:00" : "2024-03-01", "2024-03-01 16:01:00",
      "16:00:00.120", "16:00:00",
      "2024-03-01 16:00:00.123456", "infinity", "0044-03-15 00:00:00 BC", "2024-03-01 16:00:00.100",
      "1 year 2 mons 3 days 04:05:06.5", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
      R"({\"a\":[1,null]})", R"({\"a\": 9007199254740993})", "192.0.2.1/24",
      "{1,NULL,3}", R"({\"a,b\",\"NULL\",NULL})", "2"};
  // clang-format on
  EXPECT_THAT(values, testing::ElementsAreArray(expected));
}

class DamagedCaptureTest : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, DamagedCaptureTest,
                         testing::Values("pgoutput-dml", "pgoutput-storage", "gbk-pgoutput",
                                         "feedback", "types-a", "types-b", "types-pg"));

// Each cut has a buffer of its own size, so that ASan sees a read past it.
std::string ReasonOfCut(TransactionAssembler& assembler, const std::string& frame,
                        std::size_t size) {
  const std::vector<char> cut(frame.data(), frame.data() + size);
  return ReasonOf([&] { (void)assembler.Feed({cut.data(), cut.size()}); });
}

TEST_P(DamagedCaptureTest, EveryFrameCutShortAtEveryByteIsRefused) {
  constexpr std::size_t kPostgresKeepalive = 18;
  constexpr std::size_t kPostgresBegin = 25 + 21;
  const Lines frames = RecordedFrames(GetParam());
  ASSERT_GT(frames.size(), 5);
  for (const std::string& frame : frames) {
    Playback playback;
    for (std::size_t size = 0; size < frame.size(); ++size) {
      // Only the length tells the dialects apart, so these two cuts are PostgreSQL's whole frames.
      const bool whole =
          frame[0] == 'k' ? size == kPostgresKeepalive : size == kPostgresBegin && frame[25] == 'B';
      ASSERT_EQ(ReasonOfCut(playback.assembler, frame, size), whole ? "no error" : "BadMessage")
          << size << " bytes of " << ToHex(frame);
    }
  }
}

TEST_P(DamagedCaptureTest, EveryMessageWithAByteTooManyIsRefused) {
  for (const std::string& frame : RecordedFrames(GetParam())) {
    if (frame[0] != 'w') continue;
    EXPECT_EQ(ReasonOf([&] { (void)Playback().assembler.Feed(frame + '\0'); }), "BadMessage");
  }
}

TEST(CaptureTest, NoBeginOrCommitCanGoMissingUnnoticed) {
  const Lines frames = RecordedFrames("pgoutput-dml");
  const auto is = [](char type) {
    return [type](const std::string& frame) { return frame[0] == 'w' && frame[25] == type; };
  };
  const auto last_commit = std::find_if(frames.rbegin(), frames.rend(), is('C')).base() - 1;
  int removed = 0;
  for (auto frame = frames.begin(); frame != last_commit; ++frame) {
    if (!is('B')(*frame) && !is('C')(*frame)) continue;
    Lines rest = frames;
    rest.erase(rest.begin() + (frame - frames.begin()));
    EXPECT_EQ(ReasonOf([&] { Playback().Feed(rest); }), "UnpairedTransaction");
    ++removed;
  }
  EXPECT_EQ(removed, 25);
}

}  // namespace
}  // namespace vastcdc::postgres
