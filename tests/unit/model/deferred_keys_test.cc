#include "worker/model/deferred_keys.h"

#include <map>

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using KeyedRow = std::pair<std::string, std::string>;
using testing::ElementsAre;

class DeferredKeysTest : public testing::Test {
 protected:
  void Add(const std::optional<KeyedRow>& before, const std::optional<KeyedRow>& after) {
    const auto values = [](const std::optional<KeyedRow>& row) -> std::vector<Value> {
      if (!row) return {};
      return {{Value::State::kText, row->first}, {Value::State::kText, row->second}};
    };
    using enum Operation;
    const Operation operation =
        before ? (after ? kUpdate : kDelete) : (after ? kInsert : kTruncate);
    transaction_.Add(schema_, {operation, nullptr, values(before), values(after)});
  }

  // Each change as its old row, a > and its new row.
  std::vector<std::string> Resolved() {
    const auto text = [](RowView row) {
      return row.empty() ? "" : fmt::format("{}{}", row[0].text, row[1].text);
    };
    std::vector<std::string> changes;
    for (Transaction::Cursor cursor(keys_.Resolve(transaction_));
         const Change* c = cursor.Next();) {
      changes.push_back(text(c->before) + ">" + text(c->after));
    }
    return changes;
  }

  // So small that everything goes through files.
  const SpoolLimits limits_{200, 1 << 20, TempDirectory()};
  DeferredKeys keys_{limits_, {}};
  Transaction transaction_{limits_};
  std::shared_ptr<const TableSchema> schema_ = std::make_shared<const TableSchema>(
      TableSchema{.columns = {{"id"}, {"v"}}, .key = {0}, .key_is_deferrable = true});
};

TEST_F(DeferredKeysTest, RowsLeaveTheirKeysBeforeOthersArrive) {
  Add({{"1", "a"}}, {{"2", "a"}});
  Add({{"2", "b"}}, {{"3", "b"}});
  Add({{"9", "x"}}, {{"9", "y"}});
  EXPECT_THAT(Resolved(), ElementsAre("1a>", "2b>3b", "9x>9y", ">2a"));
  EXPECT_EQ(keys_.Resolve(transaction_).replaced(), 3);
}

TEST_F(DeferredKeysTest, KeysThatWereNeverSharedChangeNothing) {
  Add({}, {{"1", "a"}});
  Add({{"1", "a"}}, {{"1", "b"}});
  Add({{"2", "c"}}, {{"3", "c"}});
  EXPECT_EQ(&keys_.Resolve(transaction_), &transaction_);
}

TEST_F(DeferredKeysTest, RowsAreNotComparedAcrossAnAlteration) {
  Add({}, {{"1", "a"}});
  TableSchema altered = *schema_;
  altered.columns[1].type.declared = "integer";
  schema_ = std::make_shared<const TableSchema>(altered);
  Add({{"1", "7"}}, {});
  EXPECT_THAT(Resolved(), ElementsAre(">1a", "17>"));
}

TEST_F(DeferredKeysTest, SortingKeepsToTheSpillLimit) {
  for (int i = 0; i < 100; ++i) Add({}, {{std::to_string(i), ""}});
  DeferredKeys keys({200, 500, TempDirectory()}, {});
  EXPECT_EQ(ReasonOf([&] { (void)keys.Resolve(transaction_); }), "TransactionTooLarge");
}

// The consumer is strict: it has no row to spare, and none too many.
RC_GTEST_FIXTURE_PROP(DeferredKeysTest, ReplayByKeyEndsAsTheTableDoes, ()) {
  const auto any_row = [] {
    return KeyedRow{std::to_string(*rc::gen::inRange(0, 4)), *rc::gen::element("a", "b")};
  };
  std::map<std::string, std::string> consumer;
  for (int n = *rc::gen::inRange(0, 5); n > 0; --n) consumer.insert(any_row());
  std::vector<KeyedRow> table(consumer.begin(), consumer.end());
  const auto take_any = [&](const auto& is_wanted) -> std::optional<KeyedRow> {
    std::vector<KeyedRow> wanted;
    std::ranges::copy_if(table, std::back_inserter(wanted), is_wanted);
    if (wanted.empty()) return std::nullopt;
    KeyedRow row = *rc::gen::elementOf(wanted);
    table.erase(std::ranges::find(table, row));
    return row;
  };
  const auto settle = [&] {
    const auto shares_key = [&](const KeyedRow& row) {
      return std::ranges::count(table, row.first, &KeyedRow::first) > 1;
    };
    while (const auto row = take_any(shares_key)) Add(row, {});
  };
  for (const int draw : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 31))) {
    std::optional<KeyedRow> before;
    std::optional<KeyedRow> after;
    if (draw % 3 != 0) before = take_any([](const KeyedRow&) { return true; });
    if (draw == 30) {
      settle();
      table.clear();
    } else if (draw % 3 != 1 || !before) {
      after = table.emplace_back(any_row());
    }
    Add(before, after);
  }
  settle();

  for (const std::string& change : Resolved()) {
    if (change == ">") consumer.clear();
    const std::string before = change.substr(0, change.find('>'));
    const std::string after = change.substr(before.size() + 1);
    if (!before.empty()) {
      const auto held = consumer.extract(before.substr(0, 1));
      RC_ASSERT(!held.empty() && held.mapped() == before.substr(1));
    }
    if (!after.empty()) RC_ASSERT(consumer.emplace(after.substr(0, 1), after.substr(1)).second);
  }
  std::ranges::sort(table);
  RC_ASSERT(table == std::vector<KeyedRow>(consumer.begin(), consumer.end()));
}

}  // namespace
}  // namespace vastcdc
