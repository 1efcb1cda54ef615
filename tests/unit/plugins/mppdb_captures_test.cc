#include "tests/unit/plugins/named_playback.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/testing.h"
#include "worker/source/postgres/decoding/frames.h"

namespace vastcdc::postgres {
namespace {

using testing::ElementsAre;

// The server's frames, for each START_REPLICATION.
std::vector<Lines> StreamsOf(const std::string& capture) {
  std::vector<Lines> streams;
  for (const CaptureLine& line : ReadCapture(capture)) {
    if (line.body.starts_with("START_REPLICATION")) streams.emplace_back();
    if (line.type == 'd' && line.from_server) streams.back().push_back(line.body);
  }
  return streams;
}

// The catalog as the recorded statements left it.
void PlayDml(NamedPlayback& playback) {
  playback.catalog.keys = {{"id"}, {"Id"}};
  playback.names.tables[1] = {'d',
                              {{{"id", true, 23}, "integer"},
                               {{"name", false, 1043, 34}, "character varying"},
                               {{"age", false, 23}, "integer"}}};
  playback.Feed(StreamsOf("mppdb-dml").at(0));
}

Lines DmlTables() { return {"users", "orders", "订单 A.b"}; }

TEST(MppdbCaptures, SerialGivesTheChangesOfPgoutput) {
  Playback pgoutput;
  pgoutput.Feed(StreamFrames(ReadCapture("pgoutput-dml"), true));
  NamedPlayback mppdb(MakeMppdbDecoder(), DmlTables());
  PlayDml(mppdb);
  EXPECT_EQ(mppdb.changes, pgoutput.changes);
  EXPECT_EQ(mppdb.changes.size(), 13U);
  EXPECT_EQ(mppdb.schemas.front().columns.at(1).type.length, 30);
  EXPECT_EQ(mppdb.lsns.front(), Lsn(0x2429ef8));

  const Batch& first = mppdb.commits.front();
  const auto midnight = std::chrono::sys_days(std::chrono::year(2026) / 12 / 25);
  EXPECT_EQ(first.end.token, "0/242A1A8");
  EXPECT_EQ(first.info->xid, 12918U);
  EXPECT_EQ(first.info->committed_at, midnight + 5h + 3min + 17'402'022us);
  EXPECT_EQ(first.info->commit_id, 845U);
}

TEST(MppdbCaptures, LiteralsAndQuotes) {
  const Lines tables{"kinds", "a, b: c", "later"};
  const Lines rows{
      R"(insert kinds (1,t,101,\x00ff,.300000000000000044,true,unchanged-toast-datum))",
      "insert kinds (2,f,NULL,NULL,NaN,',B'1')", "delete kinds (2,f,NULL,NULL,NaN,',B'1')"};
  const std::vector<Lines> streams = StreamsOf("mppdb-forms");
  NamedPlayback serial(MakeMppdbDecoder(), tables);
  serial.Feed(streams.at(0));
  EXPECT_THAT(serial.changes,
              ElementsAre(rows[0], rows[1], rows[2], "insert later (1)", "insert a, b: c (1)",
                          "truncate later", "truncate a, b: c"));
  EXPECT_EQ(serial.schemas.front().columns.back().name, "q\"x");
}

TEST(MppdbCaptures, GbkWithABackslashForASecondByte) {
  AssemblerOptions options = PlaybackOptions();
  options.raw_encoding = "GBK";
  NamedPlayback playback(MakeMppdbDecoder(), {"用户"}, options);
  playback.Feed(StreamsOf("gbk-mppdb").at(0));
  EXPECT_THAT(playback.changes, ElementsAre("insert 用户 (1,张三)", "insert 用户 (2,淺)"));
  EXPECT_EQ(playback.schemas.front().columns.back().name, "姓名");

  NamedPlayback as_utf8(MakeMppdbDecoder(), {"用户"});
  EXPECT_EQ(ReasonOf([&] { as_utf8.Feed(StreamsOf("gbk-mppdb").at(0)); }), "BadEncoding");
}

TEST(MppdbCaptures, NoRowThatIsCutShortIsTaken) {
  const std::vector<Lines> streams = StreamsOf("mppdb-forms");
  const auto decoder = MakeMppdbDecoder();
  for (const std::string& frame : streams.at(0)) {
    const Frame parsed = ParseFrame(frame);
    const auto* data = std::get_if<DataFrame>(&parsed);
    // The other lines end in a number or in flags.
    if (data == nullptr || data->message[0] != '{') continue;
    for (std::size_t size = 0; size < data->message.size(); ++size) {
      const std::string_view cut = data->message.substr(0, size);
      EXPECT_EQ(ReasonOf([&] { (void)decoder->Decode(cut, Lsn()); }), "BadMessage") << size;
    }
  }
}

}  // namespace
}  // namespace vastcdc::postgres
