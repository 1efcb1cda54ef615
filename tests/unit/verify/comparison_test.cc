#include "worker/verify/comparison.h"

#include "common/base/text.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::verify {
namespace {

// Rows are written as "id,value", with ? for a value that was left out. A record is its number
// and "+ROW", "-ROW", "ROW>ROW" or "truncate", after a ~ if it is concurrent.
struct Case {
  const char* rule;
  std::vector<std::string> rows;
  std::vector<std::pair<std::uint64_t, std::string>> records;
  std::vector<std::string> differences;
  bool keyed = true;
  Purpose purpose = Purpose::kVerify;
};

std::vector<Value> RowOf(std::string_view text) {
  std::vector<Value> row;
  for (const std::string_view part : Split(text, ',')) {
    row.push_back(part == "?" ? Value{Value::State::kAbsent, {}}
                              : Value{Value::State::kFormatted, part});
  }
  return row;
}

std::string TextOf(RowView row) {
  return row.empty() ? "" : fmt::format("{},{}", row[0].text, row[1].text);
}

bool AddRecord(Comparison& comparison, const TableSchema& schema, std::uint64_t number,
               std::string_view text) {
  const bool concurrent = text.starts_with('~');
  text.remove_prefix(concurrent ? 1 : 0);
  Operation operation = Operation::kTruncate;
  std::vector<Value> before;
  std::vector<Value> after;
  if (const std::size_t arrow = text.find('>'); arrow != std::string_view::npos) {
    operation = Operation::kUpdate;
    before = RowOf(text.substr(0, arrow));
    after = RowOf(text.substr(arrow + 1));
  } else if (text != "truncate") {
    operation = text.starts_with('+') ? Operation::kInsert : Operation::kDelete;
    (text.starts_with('+') ? after : before) = RowOf(text.substr(1));
  }
  return comparison.AddChange(0, {operation, &schema, before, after}, {1, number, 0}, concurrent);
}

std::vector<std::string> DifferencesOf(const Case& given) {
  Comparison comparison(given.purpose, {{100, 1 << 20, TempDirectory()}, {}});
  TableSchema schema;
  if (given.keyed) schema.key = {0};
  const std::uint32_t table = comparison.AddTable(schema.key);
  std::vector<std::string> found;
  for (const std::string& row : given.rows) comparison.AddRow(table, RowOf(row));
  for (const auto& [number, text] : given.records) {
    if (!AddRecord(comparison, schema, number, text)) found.emplace_back("no key");
  }
  comparison.Finish([&](const Difference& difference) {
    found.push_back(TextOf(difference.in_topic) + ">" + TextOf(difference.in_table));
  });
  return found;
}

TEST(ComparisonTest, JudgesTheReplayByTheTable) {
  const std::string large(300, 'x');
  const std::vector<Case> cases{
      {"each kind is found",
       {"1,a", "2,b", "3,c"},
       {{1, "+1,a"}, {2, "+2,x"}, {3, "+4,d"}},
       {"2,x>2,b", ">3,c", "4,d>"}},
      {"records count in the order of their positions",
       {"2,c"},
       {{3, "2,b>2,c"}, {2, "1,a>2,b"}, {1, "+1,a"}},
       {}},
      {"a repeat changes nothing", {}, {{1, "+1,a"}, {2, "-1,a"}, {1, "+1,a"}}, {}},
      {"truncate ends all before it", {"2,b"}, {{1, "+1,a"}, {2, "truncate"}, {3, "+2,b"}}, {}},
      {"what an update leaves out is kept", {"1,b"}, {{1, "+1,a"}, {2, "1,?>1,?"}}, {"1,a>1,b"}},
      {"a value that never came differs", {"2,a"}, {{1, "+1,a"}, {2, "1,?>2,?"}}, {"2,>2,a"}},
      {"so does a row that cannot be sent", {"1,?"}, {{1, "+1,a"}}, {"1,a>1,"}},
      {"any concurrent version will do",
       {"1,b", "2,a"},
       {{1, "+1,a"}, {2, "+2,a"}, {3, "~1,a>1,b"}, {4, "~1,b>1,c"}, {5, "~-2,a"}, {6, "~+3,a"}},
       {}},
      {"but none from before it", {"1,a"}, {{1, "+1,a"}, {2, "1,a>1,b"}, {3, "~-1,b"}}, {">1,a"}},
      {"a record needs its key", {}, {{1, "+?,a"}}, {"no key"}},
      {"a compacted topic has only the update", {"1,b"}, {{2, "1,a>1,b"}}, {}},
      {"a resync inserts such a row", {"1,b"}, {{2, "1,a>1,b"}}, {">1,b"}, true, Purpose::kResync},
      {"and a row that an update moved",
       {"2,a"},
       {{2, "1,a>2,a"}},
       {">2,a"},
       true,
       Purpose::kResync},
      {"a resync has whole values",
       {},
       {{1, "+1," + large}},
       {"1," + large + ">"},
       true,
       Purpose::kResync},
      {"twins are counted, and repeats are not",
       {"1,a", "1,a", "1,a"},
       {{1, "+1,a"}, {1, "+1,a"}, {2, "+2,a"}, {3, "2,a>1,a"}},
       {">1,a"},
       false},
  };
  for (const Case& given : cases) EXPECT_EQ(DifferencesOf(given), given.differences) << given.rule;
}

TEST(ComparisonTest, LongValuesThatDifferAtTheirEndAreToldApart) {
  const std::string large = "1," + std::string(300, 'x');
  EXPECT_EQ(DifferencesOf({"", {large + "a"}, {{1, "+" + large + "b"}}}).size(), 1);
  EXPECT_EQ(DifferencesOf({"", {large}, {{1, "+" + large}}}).size(), 0);
}

}  // namespace
}  // namespace vastcdc::verify
