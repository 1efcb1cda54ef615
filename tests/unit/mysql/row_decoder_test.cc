#include "worker/source/mysql/decoding/row_decoder.h"

#include "tests/unit/mysql/binlog_playback.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

TableSpec SpecWith(const std::string& columns) {
  return ParseCreateTable("CREATE TABLE t (" + columns + ") CHARSET utf8mb4", true);
}

std::string DecodeRows(const TableSpec& spec, std::string_view map, std::string_view rows,
                       EventType type = EventType::kWriteRows) {
  RowWorkspace workspace;
  std::optional<RowDecoder> decoder =
      RowDecoder::For(ParseTableMap({.body = map}), spec, workspace);
  if (!decoder) return "misfit";
  std::string text;
  const auto take = [&](const Change& change) {
    text += change.row_error != RowError::kNone
                ? fmt::format("error in {}", change.error_column)
                : fmt::format("({} > {})", RowText(change.before), RowText(change.after));
  };
  return decoder->Decode({.type = type, .body = rows}, take) ? text : "partial";
}

// The last three are in hexadecimal.
std::string DecodeRow(const std::string& columns, const char* types, const char* details,
                      const char* row) {
  return DecodeRows(SpecWith(columns), TableMapBody("t", Unhex(types), Unhex(details)),
                    RowsBody(Unhex(types).size(), Unhex(row)));
}

TEST(MysqlRowDecoderTest, ReadsEachTypeOfColumn) {
  const std::array<const char*, 5> cases[] = {
      {"tinyint", "01", "", "80", "-128"},
      {"mediumint", "09", "", "ffffff", "-1"},
      {"mediumint unsigned", "09", "", "ffffff", "16777215"},
      {"bigint", "08", "", "0000000000000080", "-9223372036854775808"},
      {"decimal(4,2)", "f6", "0402", "73cd", "-12.50"},
      {"float", "04", "04", "cdcccc3d", "0.1"},
      {"bit(9)", "10", "0101", "0101", "100000001"},
      {"year", "0d", "", "ff", "2155"},
      {"varchar(63)", "0f", "fc00", "01 61", "a"},
      {"varchar(64)", "0f", "0001", "0100 61", "a"},
      {"char(255)", "fe", "cefc", "0100 61", "a"},
      {"text charset latin1", "fc", "02", "0200 8081", "€\u0081"},
      {"mediumtext charset gbk", "fc", "03", "020000 d6d0", "中"},
      {"enum('a','b')", "fe", "f701", "02", "b"},
      {"enum('a','b')", "fe", "f701", "00", ""},
      {"set('a','b','c')", "fe", "f801", "05", "a,c"},
      {"inet4", "fe", "fe04", "01 0a", "10.0.0.0"},
      {"uuid", "fe", "fe10", "01 ab", "ab000000-0000-0000-0000-000000000000"},
      // Of tables from before MySQL 5.6.
      {"time", "0b", "", "db2700", "01:02:03"},
      {"datetime", "0c", "", "0000000000000000", "0000-00-00 00:00:00"},
      {"timestamp", "07", "", "01000000", "1970-01-01 00:00:01+00"}};
  for (const auto& [declared, type, details, cell, text] : cases) {
    const std::string row = fmt::format("00 {} 07", cell);
    EXPECT_EQ(DecodeRow(fmt::format("c {}, last tinyint", declared),
                        fmt::format("{} 01", type).c_str(), details, row.c_str()),
              fmt::format("( > {}|7)", text));
  }
  EXPECT_EQ(DecodeRow("c binary(3)", "fe", "fe03", "00 0161"), "( > a" + Little(0, 2) + ")");
}

TEST(MysqlRowDecoderTest, MarksAValueThatItsColumnCannotHave) {
  EXPECT_EQ(DecodeRow("a int, c enum('a')", "03fe", "f701", "01 02"), "error in 1");
  EXPECT_EQ(DecodeRow("c set('a')", "fe", "f801", "00 02"), "error in 0");
  EXPECT_EQ(DecodeRow("c text", "fc", "02", "00 0100ff"), "error in 0");
}

TEST(MysqlRowDecoderTest, RefusesAMapThatContradictsTheDefinition) {
  EXPECT_EQ(DecodeRow("c int", "08", "", ""), "misfit");
  EXPECT_EQ(DecodeRow("c int, d int", "03", "", ""), "misfit");
  EXPECT_EQ(DecodeRow("c int", "03 8c", "", ""), "misfit");
  EXPECT_EQ(DecodeRow("c decimal(4,1)", "f6", "0402", ""), "misfit");
  EXPECT_EQ(DecodeRow("c time(2)", "13", "03", ""), "misfit");
  // MariaDB 5.3's, whose size no map tells.
  EXPECT_EQ(DecodeRow("c datetime(3)", "0c", "", ""), "misfit");
  const std::string named = TableMapBody("t", "\x03", "", "\x04" + Counted(Counted("d")));
  EXPECT_EQ(DecodeRows(SpecWith("c int"), named, RowsBody(1, "\x01")), "misfit");
  EXPECT_EQ(DecodeRows(SpecWith("d int"), named, RowsBody(1, "\x01")), "( > NULL)");
}

// Alibaba's RDS adds an id to a table without a key, and MariaDB a hash for a long unique key.
TEST(MysqlRowDecoderTest, SkipsOnlyTheHiddenColumnsThatATableCanHave) {
  const char* rows = "00 01 0900000000000000  02 02";
  EXPECT_EQ(DecodeRow("c tinyint", "0108", "", rows), "( > 1)( > 2)");
  EXPECT_EQ(DecodeRow("c tinyint PRIMARY KEY, UNIQUE (c)", "0108", "", rows), "( > 1)( > 2)");
  EXPECT_EQ(DecodeRow("c tinyint PRIMARY KEY", "0108", "", rows), "misfit");
  EXPECT_EQ(DecodeRow("c tinyint", "0103", "", rows), "misfit");
  EXPECT_EQ(DecodeRow("c tinyint", "010808", "", rows), "misfit");
}

TEST(MysqlRowDecoderTest, ReadsBothRowsOfAnUpdateIfBothAreWhole) {
  using enum EventType;
  const TableSpec spec = SpecWith("c tinyint");
  const std::string map = TableMapBody("t", "\x01");
  EXPECT_EQ(DecodeRows(spec, map, RowsBody(1, Unhex("01 0005 01")), kUpdateRows), "(5 > NULL)");
  EXPECT_EQ(DecodeRows(spec, map, RowsBody(1, Unhex("00 0005")), kUpdateRows), "partial");
  EXPECT_EQ(DecodeRows(spec, map, Little(9, 8) + Unhex("01 01 0005"), kDeleteRowsV1), "(5 > )");
}

TEST(MysqlRowDecoderTest, SurvivesADamagedMapOrRow) {
  const TableSpec spec = SpecWith("a bit(9), b set('a'), c inet6, d blob, e decimal(4,2)");
  const std::string map = TableMapBody("t", Unhex("10fefefcf6"), Unhex("0101 f801 fe10 02 0402"),
                                       "\x04" + Counted(Counted("a")));
  const std::string rows = RowsBody(5, Unhex("00 0101 01 0120 010061 73cd"));
  ASSERT_EQ(DecodeRows(spec, map, rows), "( > 100000001|a|2000::|a|-12.50)");
  ExpectDamageIsSurvived(map, [&](std::string_view bytes) { DecodeRows(spec, bytes, rows); });
  ExpectDamageIsSurvived(rows, [&](std::string_view bytes) { DecodeRows(spec, map, bytes); });
}

}  // namespace
}  // namespace vastcdc::mysql
