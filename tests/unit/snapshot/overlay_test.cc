#include "worker/snapshot/overlay.h"

#include <set>

#include "tests/unit/support/testing.h"
#include "worker/snapshot/rate_limiter.h"

namespace vastcdc::snapshot {
namespace {

using Pair = std::pair<std::string, std::string>;
using Pairs = std::multiset<Pair>;

std::shared_ptr<const TableSchema> PairSchema(bool keyed) {
  TableSchema schema{{"s", "t"}, {{"id", {TypeKind::kInt32}}, {"v", {TypeKind::kText}}}};
  if (keyed) schema.key = {0};
  return std::make_shared<const TableSchema>(schema);
}

// An empty second value is one that the update left alone.
std::vector<Value> ValuesOf(const std::optional<Pair>& row) {
  if (!row) return {};
  return {{Value::State::kText, row->first},
          {row->second.empty() ? Value::State::kUnchanged : Value::State::kText, row->second}};
}

bool AddTo(Overlay& overlay, const TableSchema& schema, const std::optional<Pair>& before,
           const std::optional<Pair>& after) {
  const Operation operation = !before ? Operation::kInsert
                              : after ? Operation::kUpdate
                                      : Operation::kDelete;
  return overlay.Add({operation, &schema, ValuesOf(before), ValuesOf(after)});
}

struct FixedScan : TableScan {
  explicit FixedScan(Pairs all) : rows(std::move(all)) {}
  std::size_t Read(std::size_t /*count*/, const std::function<void(const Change&)>& take) override {
    for (const std::optional<Pair> row : rows) take({.after = ValuesOf(row)});
    return rows.size();
  }
  [[nodiscard]] std::string bookmark() const override { return ""; }
  [[nodiscard]] bool resumed() const override { return false; }

  Pairs rows;
};

Pairs ReadThrough(Overlay& overlay, const Pairs& snapshot, bool with_new_keys = true) {
  Pairs read;
  overlay.Over(std::make_unique<FixedScan>(snapshot), with_new_keys)
      ->Read(100, [&](const Change& row) { read.emplace(row.after[0].text, row.after[1].text); });
  return read;
}

RC_GTEST_PROP(OverlayTest, GivesTheTableAsTheChangesLeftIt, (bool keyed)) {
  const auto schema = PairSchema(keyed);
  const Pairs snapshot{{"0", "0"}, {"1", "1"}, {"2", "1"}};
  Pairs table = snapshot;
  Overlay overlay(schema);
  const auto digit = [](int limit) { return std::to_string(*rc::gen::inRange(0, limit)); };
  for (int steps = *rc::gen::inRange(0, 20); steps > 0; --steps) {
    std::optional<Pair> before;
    if (!table.empty() && *rc::gen::arbitrary<bool>()) {
      before = *rc::gen::elementOf(table);
      table.erase(table.find(*before));
    }
    std::optional<Pair> after = Pair{digit(5), digit(2)};
    const auto same_key = [&](const Pair& row) { return row.first == after->first; };
    if (*rc::gen::inRange(0, 4) == 0 || (keyed && std::ranges::any_of(table, same_key))) after = {};
    if (after) table.insert(*after);
    if (before || after) RC_ASSERT(AddTo(overlay, *schema, before, after));
  }
  RC_ASSERT(ReadThrough(overlay, snapshot) == table);
}

TEST(OverlayTest, LeavesOutNewKeysThatTheStreamHasSent) {
  const auto schema = PairSchema(true);
  Overlay overlay(schema);
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"1", "a"}, Pair{"5", "a"}));
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"2", "b"}, Pair{"2", "c"}));
  EXPECT_EQ(ReadThrough(overlay, {{"1", "a"}, {"2", "b"}}, false), (Pairs{{"2", "c"}}));
}

TEST(OverlayTest, UnchangedValueComesFromTheSnapshotUnlessItsKeyHasMoved) {
  const auto schema = PairSchema(true);
  Overlay overlay(schema);
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"1", ""}, Pair{"1", ""}));
  EXPECT_EQ(ReadThrough(overlay, {{"1", "large"}}), (Pairs{{"1", "large"}}));
  EXPECT_FALSE(AddTo(overlay, *schema, Pair{"1", ""}, Pair{"2", ""}));
}

TEST(OverlayTest, RefusesWhatDoesNotFitTheSnapshotsTable) {
  const auto schema = PairSchema(true);
  Overlay overlay(schema);
  EXPECT_FALSE(overlay.Add({Operation::kTruncate, schema.get()}));
  EXPECT_FALSE(AddTo(overlay, *PairSchema(false), std::nullopt, Pair{"1", "a"}));
  EXPECT_FALSE(AddTo(overlay, *schema, std::nullopt, Pair{"one", "a"}));
}

TEST(PacerTest, KeepsItsRateAndEarnsNoBurstByResting) {
  RateLimiter pacer(1000);
  Instant now = Instant() + 1h;
  for (int spell = 0; spell < 2; ++spell, now += 1min) {
    const Instant start = now;
    for (int row = 0; row < 5000; ++row) now += pacer.Admit(now);
    EXPECT_GE(now - start, 4970ms);
    EXPECT_LE(now - start, 5000ms);
  }
}

}  // namespace
}  // namespace vastcdc::snapshot
