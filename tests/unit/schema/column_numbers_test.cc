#include "worker/schema/column_numbers.h"

#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::schema {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each letter is a column, and its place is its number. A dot is one that was dropped.
TableSchema Lettered(std::string_view letters) {
  TableSchema table;
  std::int32_t number = 0;
  for (const char letter : letters) {
    ++number;
    if (letter != '.') table.columns.push_back(NumberedColumn(number, {letter}));
  }
  return table;
}

std::vector<std::int32_t> NumbersOf(const TableSchema& table) {
  std::vector<std::int32_t> numbers(table.columns.size());
  std::ranges::transform(table.columns, numbers.begin(), &Column::number);
  return numbers;
}

// An empty version is one that is not known.
std::vector<std::int32_t> Guess(std::string_view earlier, std::string_view shown,
                                std::string_view today) {
  TableSchema row = Lettered(shown);
  for (Column& column : row.columns) column.number = 0;
  const TableSchema before = Lettered(earlier);
  const TableSchema now = Lettered(today);
  return NumbersOf(
      Numbered(row, earlier.empty() ? nullptr : &before, today.empty() ? nullptr : &now));
}

TEST(ColumnNumbersTest, TodaysTableTellsARenameFromADropAndAnAdd) {
  EXPECT_THAT(Guess("ab", "ax", "ax"), ElementsAre(1, 2));
  EXPECT_THAT(Guess("ab", "ax", "a.x"), ElementsAre(1, 3));
}

TEST(ColumnNumbersTest, AColumnThatStillExistsWasRenamedWhateverItsNameIsToday) {
  EXPECT_THAT(Guess("ab", "ax", "ay"), ElementsAre(1, 2));
  EXPECT_THAT(Guess("abc", "acb", "acb"), ElementsAre(1, 2, 3));
}

TEST(ColumnNumbersTest, ColumnsAfterADroppedOneKeepTheirNumbers) {
  EXPECT_THAT(Guess("abcd", "acd", ""), ElementsAre(1, 3, 4));
  EXPECT_THAT(Guess("abc", "acb", "a.cb"), ElementsAre(1, 3, 4));
}

TEST(ColumnNumbersTest, NumbersThatAreMadeUpAreNegativeAndNew) {
  EXPECT_THAT(Guess("", "ab", ""), ElementsAre(-1, -2));
  EXPECT_THAT(Guess("a", "axy", "a..y"), ElementsAre(1, -1, 4));
  const TableSchema earlier = KeyedTable({NumberedColumn(-1, "a")});
  const TableSchema row = KeyedTable({NumberedColumn(0, "a"), NumberedColumn(0, "b")});
  EXPECT_THAT(NumbersOf(Numbered(row, &earlier, nullptr)), ElementsAre(-1, -2));
}

TEST(ColumnNumbersTest, AColumnThatIsAddedAgainTakesOverFromItsNamesake) {
  TableSchema before = Lettered("abc");
  EXPECT_THAT(MatchByName(before, Lettered("a..b")), ElementsAre(4));
  EXPECT_THAT(NumbersOf(before), ElementsAre(1, 4, 3));
}

TEST(ColumnNumbersTest, OneThatWasRenamedToADroppedOnesNameDoesNot) {
  TableSchema before = Lettered("abc");
  EXPECT_THAT(MatchByName(before, Lettered("a.b")), IsEmpty());
  EXPECT_THAT(NumbersOf(before), ElementsAre(1, 2, 3));
}

TEST(ColumnNumbersTest, LearningTheRealNumberIsNoReplacement) {
  TableSchema before = KeyedTable({NumberedColumn(-1, "a")});
  EXPECT_THAT(MatchByName(before, Lettered("a")), IsEmpty());
  EXPECT_THAT(NumbersOf(before), ElementsAre(1));
}

}  // namespace
}  // namespace vastcdc::schema
