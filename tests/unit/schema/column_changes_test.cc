#include "worker/schema/column_changes.h"

#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::schema {
namespace {

class ColumnChangesTest : public testing::Test {
 protected:
  using enum TypeKind;

  static TableSchema With(std::vector<Column> others) {
    others.insert(others.begin(), NumberedColumn(1, "id"));
    return KeyedTable(std::move(others));
  }
  static ColumnType Varchar(int length) { return {kVarchar, length}; }
  static ColumnType Decimal(int precision, int scale) { return {kDecimal, {}, precision, scale}; }
  static ColumnType Enum(std::vector<std::string> labels) {
    return {.kind = kEnum, .labels = std::move(labels)};
  }

  // In words, such as "rows with v, loses name".
  [[nodiscard]] std::string Effect(const TableSchema& before, const TableSchema& after,
                                   const std::set<std::int32_t>& replaced = {},
                                   const std::set<std::string>& former = {}) const {
    const Subscription subscription(pipeline_, {});
    const ColumnEffect effect =
        EffectOf({before, subscription.Plan(before)}, {after, subscription.Plan(after)}, replaced,
                 former, pipeline_.kafka);
    std::string text = effect.repair.empty() ? "no rows" : "rows";
    if (effect.repair.changed == RowScope::All()) text = "all rows";
    for (const std::string& name : effect.repair.changed.columns) text += " with " + name;
    if (effect.new_key) text += ", new key";
    if (effect.loses_name) text += ", loses name";
    if (effect.unsafe_to_alter) text += ", unsafe";
    return text;
  }

  [[nodiscard]] std::string Retyped(const ColumnType& from, const ColumnType& to) const {
    return Effect(With({NumberedColumn(2, "v", from)}), With({NumberedColumn(2, "v", to)}));
  }

  Pipeline pipeline_{.kafka = {.topic = "t"}};
  const TableSchema table_ = With({NumberedColumn(2, "v")});
};

TEST_F(ColumnChangesTest, AWiderTypeChangesNoMessage) {
  EXPECT_EQ(Retyped(Varchar(10), Varchar(20)), "no rows");
  EXPECT_EQ(Retyped(Varchar(10), {kText}), "no rows");
  EXPECT_EQ(Retyped({kInt32}, {kInt64}), "no rows");
  EXPECT_EQ(Retyped(Decimal(10, 2), Decimal(12, 2)), "no rows");
  EXPECT_EQ(Retyped(Enum({"a"}), Enum({"a", "b"})), "no rows");
}

TEST_F(ColumnChangesTest, AnotherTypeChangesAllRowsAndIsUnsafeUnlessMysqlConvertsAlike) {
  EXPECT_EQ(Retyped({kInt32}, {kText}), "all rows");
  EXPECT_EQ(Retyped(Decimal(10, 2), Decimal(12, 4)), "all rows");
  EXPECT_EQ(Retyped(Enum({"a", "b"}), Enum({"a", "c"})), "all rows");
  EXPECT_EQ(Retyped(Decimal(10, 2), Decimal(10, 4)), "all rows, unsafe");
  EXPECT_EQ(Retyped({kText}, {kInt32}), "all rows, unsafe");
  EXPECT_EQ(Retyped({kInt64}, {kInt32}), "all rows, unsafe");
  EXPECT_EQ(Retyped(Varchar(20), Varchar(10)), "all rows, unsafe");
}

TEST_F(ColumnChangesTest, ALabelInTheMiddleMattersOnlyWhereValuesAreItsPlace) {
  pipeline_.kafka.format = MessageFormat::kCanal;
  EXPECT_EQ(Retyped(Enum({"a", "c"}), Enum({"a", "b", "c"})), "all rows");
  pipeline_.kafka.format = MessageFormat::kDebezium;
  EXPECT_EQ(Retyped(Enum({"a", "c"}), Enum({"a", "b", "c"})), "no rows");
}

TEST_F(ColumnChangesTest, OnlyANewNameForOldValuesNeedsRows) {
  EXPECT_EQ(Effect(With({}), table_), "no rows");
  EXPECT_EQ(Effect(table_, With({})), "no rows, loses name");
  EXPECT_EQ(Effect(table_, With({NumberedColumn(2, "w")})), "rows with w, loses name");
  EXPECT_EQ(Effect(table_, With({NumberedColumn(3, "w")})), "rows with w, loses name");
}

TEST_F(ColumnChangesTest, ANameThatIsUsedAgainChangesAllRows) {
  EXPECT_EQ(Effect(With({}), table_, {}, {"v"}), "all rows, unsafe");
  EXPECT_EQ(Effect(table_, table_, {2}), "all rows");
}

TEST_F(ColumnChangesTest, AHiddenColumnHasNoEffect) {
  pipeline_.tables.rules = {{.match = TablePattern::Parse("s.t").value(), .drop_columns = {"v"}}};
  EXPECT_EQ(Retyped({kText}, {kInt32}), "no rows");
}

TEST_F(ColumnChangesTest, AKeyIsNewWhenTheKeysOfItsRecordsAre) {
  TableSchema rekeyed = table_;
  rekeyed.key = {0, 1};
  EXPECT_EQ(Effect(table_, rekeyed), "no rows, new key, unsafe");
  TableSchema wider = table_;
  wider.columns[0].type = {kInt64};
  EXPECT_EQ(Effect(table_, wider), "no rows");
  pipeline_.kafka.format = MessageFormat::kDebezium;
  pipeline_.kafka.debezium.key_schemas = true;
  EXPECT_EQ(Effect(table_, wider), "no rows, new key, unsafe");
}

TEST_F(ColumnChangesTest, AShapeHasNoNumbersDefaultsOrNamesOfTypes) {
  TableSchema other = table_;
  other.columns[1] = {"v", {.kind = kInt32, .declared = "quantity"}, true, "1", 9};
  EXPECT_TRUE(SameShape(table_, other));
  EXPECT_EQ(DescribeColumnChange(table_, other), "");
  other.columns[1].type.kind = kInt64;
  EXPECT_FALSE(SameShape(table_, other));
}

TEST_F(ColumnChangesTest, TheDescriptionNamesAtMostEightColumns) {
  std::vector<Column> many;
  for (char name = 'a'; name <= 'j'; ++name) many.push_back({{name}, {.declared = "x"}});
  EXPECT_EQ(DescribeColumnChange(With({{"v", {.declared = "y"}}}), With(many)),
            "The columns of s.t have changed. It now has a x, b x, c x, d x, e x, f x, g x, h x, "
            "and 2 more. It no longer has v y.");
}

}  // namespace
}  // namespace vastcdc::schema
