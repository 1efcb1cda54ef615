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

Pairs ReadThrough(Overlay& overlay, const Pairs& snapshot, bool with_new_rows = true) {
  Pairs read;
  const auto take = [&](const Change& row) { read.emplace(row.after[0].text, row.after[1].text); };
  if (with_new_rows) overlay.TakeNewRows(take);
  for (const std::optional<Pair> row : snapshot)
    overlay.TakeSeenRow({.after = ValuesOf(row)}, take);
  return read;
}

// "old>new" for what is left of a repair.
std::string Rebased(Overlay& overlay, const std::optional<Pair>& before,
                    const std::optional<Pair>& after) {
  std::string left = "nothing";
  const auto value = [](RowView row) { return row.empty() ? "" : row[1].text; };
  const bool told = overlay.Rebase(
      {.before = ValuesOf(before), .after = ValuesOf(after)}, [&](const Change& repair) {
        left = fmt::format("{}>{}", value(repair.before), value(repair.after));
      });
  return told ? left : "unknown";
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
  // The stream follows that update with no insert, whatever the overlay knows.
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"3", ""}, Pair{"3", "large"}));
  EXPECT_FALSE(AddTo(overlay, *schema, Pair{"3", ""}, Pair{"4", ""}));
}

TEST(OverlayTest, RefusesWhatDoesNotFitTheSnapshotsTable) {
  const auto schema = PairSchema(true);
  Overlay overlay(schema);
  EXPECT_FALSE(overlay.Add({Operation::kTruncate, schema.get()}));
  EXPECT_FALSE(AddTo(overlay, *PairSchema(false), std::nullopt, Pair{"1", "a"}));
  EXPECT_FALSE(AddTo(overlay, *schema, std::nullopt, Pair{"one", "a"}));
}

TEST(OverlayTest, RowThatChangesOftenTakesNoMoreRoom) {
  const auto schema = PairSchema(true);
  Overlay overlay(schema);
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"1", "a"}, Pair{"1", "b"}));
  const std::size_t bytes = overlay.bytes();
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"1", "b"}, Pair{"1", "c"}));
  EXPECT_EQ(overlay.bytes(), bytes);
}

TEST(OverlayTest, RepairNeverUndoesALaterChange) {
  const auto schema = PairSchema(true);
  Overlay overlay(schema);
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"1", "a"}, Pair{"1", "b"}));
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"2", "a"}, std::nullopt));
  ASSERT_TRUE(AddTo(overlay, *schema, std::nullopt, Pair{"3", "a"}));
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"4", ""}, Pair{"4", ""}));
  EXPECT_EQ(Rebased(overlay, std::nullopt, Pair{"1", "a"}), ">b");
  EXPECT_EQ(Rebased(overlay, Pair{"1", "stale"}, Pair{"1", "a"}), "nothing");
  EXPECT_EQ(Rebased(overlay, std::nullopt, Pair{"2", "a"}), "nothing");
  EXPECT_EQ(Rebased(overlay, Pair{"3", "stale"}, std::nullopt), "nothing");
  EXPECT_EQ(Rebased(overlay, Pair{"4", "stale"}, Pair{"4", "large"}), "stale>large");
  EXPECT_EQ(Rebased(overlay, Pair{"5", "stale"}, std::nullopt), "stale>");
}

TEST(OverlayTest, RepairWithoutAKeyStandsOnlyIfItsRowWasLeftAlone) {
  const auto schema = PairSchema(false);
  Overlay overlay(schema);
  ASSERT_TRUE(AddTo(overlay, *schema, Pair{"1", "a"}, std::nullopt));
  EXPECT_EQ(Rebased(overlay, std::nullopt, Pair{"1", "a"}), "unknown");
  EXPECT_EQ(Rebased(overlay, std::nullopt, Pair{"1", "b"}), ">b");
}

TEST(RateLimiterTest, KeepsItsRateAndEarnsNoBurstByResting) {
  RateLimiter limiter(1000);
  Instant now = Instant() + 1h;
  for (int spell = 0; spell < 2; ++spell, now += 1min) {
    std::size_t rows = 0;
    for (const Instant end = now + 5s; now < end; now += 5ms) {
      if (!limiter.Allows(now)) continue;
      rows += limiter.ChunkRows(8192);
      limiter.Charge(limiter.ChunkRows(8192), now);
    }
    EXPECT_GE(rows, 5000);
    EXPECT_LE(rows, 5100);
  }
}

}  // namespace
}  // namespace vastcdc::snapshot
