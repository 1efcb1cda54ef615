#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

std::vector<std::string_view> EventsOfFile(std::string_view file) {
  std::vector<std::string_view> events;
  for (file.remove_prefix(4); !file.empty(); file.remove_prefix(events.back().size())) {
    ByteReader size(file.substr(9), "a size");
    events.push_back(file.substr(0, ReadLittle(size, 4)));
  }
  return events;
}

// The JSON is text to MariaDB, and the workload spells it as MySQL prints it.
TEST(MysqlRecordedBinlogsTest, BothServersGiveTheRowsOfTheWorkload) {
  for (const std::string server : {"mysql", "mariadb"}) {
    SCOPED_TRACE(server);
    const std::string file = ReadSourceFile("tests/data/binlogs/" + server + ".binlog");
    const std::vector<std::string_view> events = EventsOfFile(file);
    const Event first = EventReader().Read(events.front());
    BinlogPlayback dump({{"binlog.000002", 4}, first.server_id, first.time}, Catalog(),
                        {.is_mariadb = server == "mariadb"});
    for (const std::string_view event : events) dump.Take(event);
    EXPECT_THAT(dump.transactions(),
                testing::ElementsAre(
                    "+t 1|一, +t 2|NULL", "~t -1234567890.50|1|一", "-u NULL|2|NULL",
                    "+kinds 18446744073709551615|0.1|-2.5|0000000101|2024|2024-02-29|"
                    "-838:59:58.999|9999-12-31 23:59:59.999999|2024-03-01 00:00:00.5+00|c|中|y|p,r|"
                    R"(ab|{"a": [1, 70000, 0.5, true, null], "bb": {"c": "d"}})",
                    "0u "));
    EXPECT_EQ(dump.end().sequence, file.size() - events.back().size());
    EXPECT_THAT(
        Place::Parse(dump.end().token).gtids.value().ToString(),
        testing::MatchesRegex(server == "mysql" ? ".{36}:1-10,.{36}:tag:1" : "0-[0-9]+-11"));
  }
}

}  // namespace
}  // namespace vastcdc::mysql
