#include "worker/tail/key_filter.h"

#include <fmt/core.h>

#include "common/base/base64.h"
#include "tests/unit/support/testing.h"
#include "worker/model/json_text.h"

namespace vastcdc::tail {
namespace {

bool IsFoundBy(std::string_view typed, const Delivery& delivery) {
  return KeyFilter(typed).Matches(delivery, nullptr);
}

bool IsFoundAs(std::string_view typed, const std::string& json, const ColumnType& type) {
  const TableSchema table{.columns = {{"id", type}}};
  return KeyFilter(typed).Matches({.key = {{"id", json}}}, &table);
}

TEST(KeyFilterTest, TakesValuesAloneInOrderOrByName) {
  const Delivery row{.key = {{"Shop", "7"}, {"id", R"("1234")"}}, .after = {{"v", R"("x")"}}};
  for (const char* typed : {"1234", "7,1234", "id=1234,shop=7", " id = '1234' ", "v=x", "7.0"}) {
    EXPECT_TRUE(IsFoundBy(typed, row)) << typed;
  }
  for (const char* typed : {"123", "70", "x", "1234,7", "7,1234,x", "shop=1234", "shop=7,id=1"}) {
    EXPECT_FALSE(IsFoundBy(typed, row)) << typed;
  }
}

TEST(KeyFilterTest, FindsAnUpdateByItsOldValuesButNotByAMixOfOldAndNew) {
  const Delivery update{.key = {{"a", "1"}, {"b", "2"}},
                        .old_key = {{"a", "3"}, {"b", "4"}},
                        .before = {{"v", "5"}},
                        .after = {{"v", "6"}}};
  for (const char* typed : {"1,2", "3,4", "v=5", "v=6"}) EXPECT_TRUE(IsFoundBy(typed, update));
  EXPECT_FALSE(IsFoundBy("1,4", update));
}

TEST(KeyFilterTest, WithoutAKeyAnyColumnCounts) {
  EXPECT_TRUE(IsFoundBy("x", {.before = {{"a", "1"}, {"b", R"("x  ")"}}}));
  EXPECT_FALSE(IsFoundBy("x", {.operation = "TRUNCATE"}));
}

RC_GTEST_PROP(KeyFilterTest, AnyKeyIsFoundByItsOwnText, ()) {
  const auto text =
      *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a0.,='\" \\")));
  RC_ASSERT(IsFoundBy(text, {.key = {{"id", JsonString(text)}}}));
  RC_ASSERT_FALSE(IsFoundBy(text + "b", {.key = {{"id", JsonString(text)}}}));
}

RC_GTEST_PROP(KeyFilterTest, DebeziumsDecimalIsFoundByItsDigits, (std::int32_t cents)) {
  std::string bytes;
  for (int shift = 32; shift >= 0; shift -= 8) {
    bytes += static_cast<char>(std::int64_t{cents} >> shift);
  }
  const std::int64_t size = std::abs(std::int64_t{cents});
  const std::string typed = fmt::format("{}{}.{:02}", cents < 0 ? "-" : "", size / 100, size % 100);
  const std::string json = JsonString(ToBase64(bytes));
  RC_ASSERT(IsFoundAs(typed, json, {.kind = TypeKind::kDecimal, .scale = 2}));
  RC_ASSERT(IsFoundAs(typed, fmt::format(R"({{"scale":2,"value":{}}})", json), {}));
  RC_ASSERT_FALSE(IsFoundAs(typed + "1", json, {.kind = TypeKind::kDecimal, .scale = 2}));
}

TEST(KeyFilterTest, DebeziumsCountsAreFoundByTheirDates) {
  EXPECT_TRUE(IsFoundAs("2026-03-01", "20513", {TypeKind::kDate}));
  EXPECT_FALSE(IsFoundAs("2026-03-01", "20513", {TypeKind::kInt32}));
  for (const char* count : {"1772352000500", "1772352000500000", "1772352000500000000"}) {
    EXPECT_TRUE(IsFoundAs("2026-03-01 08:00:00.5", count, {TypeKind::kTimestamp})) << count;
  }
  EXPECT_FALSE(IsFoundAs("1", "9223372036854775807", {TypeKind::kTimestamp}));
  EXPECT_FALSE(IsFoundAs("1", "-9223372036854775808", {TypeKind::kTimestamp}));
}

}  // namespace
}  // namespace vastcdc::tail
