#include "worker/model/transaction.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

class TransactionTest : public testing::Test {
 protected:
  static std::shared_ptr<const TableSchema> Schema(const char* table) {
    return std::make_shared<const TableSchema>(TableSchema{.name = {"public", table}});
  }

  Transaction transaction_{{.memory_bytes = 100, .file_bytes = 8 << 20, .folder = TempDirectory()}};
};

TEST_F(TransactionTest, KeepsEveryPartOfAChangeThroughASpill) {
  using enum Value::State;
  const std::vector<Value> before{{kText, std::string_view("a\0b", 3)}, {kAbsent}, {kNull}};
  const std::vector<Value> after{{kText, ""}, {kUnchanged}};
  const auto schema = Schema("t");
  for (std::uint16_t i = 0; i < 50; ++i) {
    transaction_.Add(schema, {Operation::kUpdate, nullptr, before, after, RowError::kShape, i});
  }
  Transaction::Cursor cursor(transaction_);
  for (std::uint16_t i = 0; i < 50; ++i) {
    const Change* change = cursor.Next();
    ASSERT_NE(change, nullptr);
    EXPECT_TRUE(std::ranges::equal(change->before, before) &&
                std::ranges::equal(change->after, after));
    EXPECT_EQ(change->schema, schema.get());
    EXPECT_EQ(change->operation, Operation::kUpdate);
    EXPECT_EQ(change->row_error, RowError::kShape);
    EXPECT_EQ(change->error_column, i);
  }
  EXPECT_EQ(cursor.Next(), nullptr);
}

TEST_F(TransactionTest, KeepsALongValueThatStaysTheSameOnce) {
  using enum Value::State;
  const std::string same(5 << 20, 'x');  // Twice would pass the limit.
  const std::string other(5000, 'y');
  const std::vector<Value> before{{kText, "1"}, {kText, same}, {kText, other}, {kNull}};
  const std::vector<Value> after{{kText, "2"}, {kText, same}, {kText, "z"}, {kText, other}};
  transaction_.Add(Schema("t"), {Operation::kUpdate, nullptr, before, after});
  Transaction::Cursor cursor(transaction_);
  const Change& change = *cursor.Next();
  EXPECT_TRUE(std::ranges::equal(change.before, before) && std::ranges::equal(change.after, after));
}

TEST_F(TransactionTest, ListsEachSchemaOnceAndKeepsItAlive) {
  {
    const auto a = Schema("a");
    const auto b = Schema("b");
    for (const auto& schema : {a, b, b, a, Schema("a")})
      transaction_.Add(schema, {Operation::kTruncate});
  }
  std::string seen;
  Transaction::Cursor cursor(transaction_);
  while (const Change* change = cursor.Next()) {
    seen += change->schema->name.table + std::to_string(cursor.schema_index());
  }
  EXPECT_EQ(seen, "a0b1b1a0a2");
  EXPECT_EQ(transaction_.schemas().size(), 3);
}

TEST_F(TransactionTest, SumsUpItsChangesUntilCleared) {
  const std::string text(5 << 20, 'x');
  const std::vector<Value> huge{{Value::State::kText, text}};
  transaction_.Add(Schema("t"), {.row_error = RowError::kValue});
  transaction_.Add(Schema("t"), {.after = huge});
  EXPECT_EQ(transaction_.size(), 2);
  EXPECT_TRUE(transaction_.has_row_error());
  EXPECT_GE(transaction_.largest_change_bytes(), text.size());

  transaction_.Clear();
  transaction_.Add(Schema("u"), {});
  EXPECT_EQ(transaction_.size(), 1);
  EXPECT_FALSE(transaction_.has_row_error());
  EXPECT_LT(transaction_.largest_change_bytes(), 100);
  EXPECT_EQ(Transaction::Cursor(transaction_).Next()->schema->name.table, "u");
}

}  // namespace
}  // namespace vastcdc
