#include "worker/subscription/row_filter.h"

#include <random>

#include "tests/unit/support/testing.h"
#include "worker/subscription/sort_key.h"

namespace vastcdc {
namespace {

class RowFilterTest : public testing::Test {
 protected:
  using enum Condition::Operator;
  using enum TypeKind;

  static Value Of(std::string_view text) { return {Value::State::kText, text}; }

  void Use(TypeKind kind, Condition::Operator op, std::vector<std::string> values = {}) {
    table_.columns[0].type = {.kind = kind, .declared = "some type"};
    filter_ = {};
    filter_.Add({"c", op, std::move(values)}, table_, 0, "the rule");
  }

  [[nodiscard]] bool Passes(const Value& value) const {
    const std::array row{value, Of("other")};
    const std::optional<Change> left = filter_.Narrow({.schema = &table_, .after = row});
    EXPECT_TRUE(!left || left->row_error == RowError::kNone) << value.text;
    return left.has_value();
  }

  // Each is less than the next, whichever of the two is the manifest's.
  void ExpectRising(TypeKind kind, const std::vector<std::string>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (const auto op : {kGt, kLt, kIn, kNotIn}) {
        Use(kind, op, {values[i]});
        for (std::size_t j = 0; j < values.size(); ++j) {
          const bool holds = op == kGt ? j > i : op == kLt ? j < i : (j == i) == (op == kIn);
          EXPECT_EQ(Passes(Of(values[j])), holds) << values[j] << " against " << values[i];
        }
      }
    }
  }

  [[nodiscard]] std::optional<Change> Update(Value from, Value to, Value other = Of("other")) {
    before_ = {from, Of("old")};
    after_ = {to, other};
    return filter_.Narrow({Operation::kUpdate, &table_, before_, after_});
  }

  TableSchema table_{{"s", "t"}, {{"c"}, {"d", {TypeKind::kText}}}};
  RowFilter filter_;
  std::array<Value, 2> before_;
  std::array<Value, 2> after_;
};

TEST_F(RowFilterTest, OrdersValuesByTheirType) {
  ExpectRising(kInt64, {"-100", "-20", "-3", "0", "9", "10", "18446744073709551615"});
  ExpectRising(kDecimal, {"-Infinity", "-10", "-1.51", "-1.5", "-0.05", "0", "0.05", "0.5", "1.5",
                          "1.51", "10", "Infinity", "NaN"});
  ExpectRising(kFloat64, {"-1e+300", "-1.5", "0", "1e-07", "2", "10", "Infinity"});
  ExpectRising(kText, {"", "10", "9", "A", "a", "a ", "\xc3\xa9"});
  ExpectRising(
      kDate, {"-infinity", "0044-03-15 BC", "1969-12-31", "2026-01-02", "10000-01-01", "infinity"});
  ExpectRising(kTime, {"-01:00:00", "00:00:00", "09:59:59.5", "10:00:00", "100:00:00"});
  ExpectRising(kTimestamp, {"1969-12-31 23:59:59", "2026-01-01 00:00:00", "2026-01-01 00:00:00.05",
                            "2026-01-01 00:00:00.5"});
  ExpectRising(kTimestampWithZone,
               {"2026-01-01 07:00:00+08", "2026-01-01 00:00:00+00", "2025-12-31 20:00:00-05:30"});
}

TEST_F(RowFilterTest, TakesEachSpellingOfAValue) {
  const std::vector<std::tuple<TypeKind, const char*, const char*>> equal{
      {kInt32, "007", "7"},
      {kDecimal, "0.5", ".50"},
      {kDecimal, "-0", "0.00"},
      {kFloat32, "0.1", "0.100000001"},
      {kBoolean, "true", "t"},
      {kChar, "ab", "ab   "},
      {kUuid, "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
      {kHexBytes, "4A6b", "\\x4a6b"},
      {kBareBytes, "4a6b", "Jk"},
      {kTimestamp, "2026-03-01", "2026-03-01 00:00:00"},
      {kTimestampWithZone, "2026-03-01T16:00:00+08:00", "2026-03-01 08:00:00+00"},
      {kTimestampWithZone, "2026-03-01T08:00:00.50Z", "2026-03-01 08:00:00.5+00"}};
  for (const auto& [kind, literal, text] : equal) {
    Use(kind, kIn, {literal});
    EXPECT_TRUE(Passes(Of(text))) << literal;
  }
}

TEST_F(RowFilterTest, NumbersSortAsTheirValuesDo) {
  std::mt19937 random(16);
  const ColumnType type{kDecimal};
  const auto key_of = [&](int thousandths) {
    const int size = std::abs(thousandths);
    return SortKeyOfLiteral(type, fmt::format("{}{}.{:03}", thousandths < 0 ? "-" : "", size / 1000,
                                              size % 1000))
        .value();
  };
  const auto any = [&] {
    return static_cast<int>(random() % 2'000'001) / (1 << random() % 20) *
           (random() % 2 == 0 ? 1 : -1);
  };
  for (int i = 0; i < 5000; ++i) {
    const int a = any();
    const int b = any();
    ASSERT_EQ(key_of(a) <=> key_of(b), a <=> b) << a << " " << b;
  }
}

TEST_F(RowFilterTest, OnlyIsNullHoldsForNull) {
  for (const auto op : {kIn, kNotIn, kGt, kLt}) {
    Use(kInt32, op, {"1"});
    EXPECT_FALSE(Passes(Value()));
  }
  Use(kJson, kIsNull);
  EXPECT_TRUE(Passes(Value()) && !Passes(Of("{}")));
  Use(kJson, kNotNull);
  EXPECT_TRUE(!Passes(Value()) && Passes(Of("{}")));
}

TEST_F(RowFilterTest, RefusesWhatItCouldOnlyGuess) {
  using testing::HasSubstr;
  EXPECT_THAT(ErrorOf([&] { Use(kInt32, kIn, {"1", "x"}); }),
              HasSubstr("its value 2 must be a number"));
  EXPECT_THAT(ErrorOf([&] { Use(kTimestampWithZone, kGt, {"2026-03-01"}); }),
              HasSubstr("with its offset"));
  EXPECT_THAT(ErrorOf([&] { Use(kUuid, kNotIn, {"a0eebc99"}); }), HasSubstr("a UUID"));
  EXPECT_THAT(ErrorOf([&] { Use(kJson, kIn, {"{}"}); }), HasSubstr("only IsNull and NotNull"));
  EXPECT_THAT(ErrorOf([&] { Use(kEnum, kLt, {"a"}); }), HasSubstr("neither Gt nor Lt"));
}

TEST_F(RowFilterTest, UpdateKeepsOnlyTheRowThatPasses) {
  Use(kInt32, kIn, {"1"});
  EXPECT_FALSE(Update(Of("2"), Of("3")));
  EXPECT_EQ(Update(Of("1"), Of("1"))->operation, Operation::kUpdate);
  const Change entered = Update(Of("2"), Of("1")).value();
  EXPECT_TRUE(entered.operation == Operation::kInsert && entered.before.empty() &&
              !entered.after.empty());
  const Change left = Update(Of("1"), Of("2")).value();
  EXPECT_TRUE(left.operation == Operation::kDelete && left.after.empty() && !left.before.empty());
}

TEST_F(RowFilterTest, RowThatCannotBeJudgedIsAnErrorWithoutItsValues) {
  Use(kInt32, kIn, {"1"});
  const Value absent{Value::State::kAbsent};
  const Value unchanged{Value::State::kUnchanged};
  for (const auto& [from, to] :
       {std::pair{absent, Of("2")}, {absent, Of("1")}, {Of("1"), unchanged}, {Of("x"), Of("2")}}) {
    const Change left = Update(from, to).value();
    EXPECT_TRUE(left.row_error == RowError::kNoKey && left.before.empty() && left.after.empty());
  }
  EXPECT_EQ(Update(Of("2"), Of("1"), unchanged)->row_error, RowError::kNoKey)
      << "the insert would lack a value";
}

}  // namespace
}  // namespace vastcdc
