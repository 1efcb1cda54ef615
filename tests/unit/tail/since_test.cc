#include "worker/tail/since.h"

#include <fmt/core.h>

#include "tests/unit/support/testing.h"

namespace vastcdc::tail {
namespace {

constexpr WallTime kAskedAt(1'772'326'800s);  // 2026-03-01T01:00:00Z

RC_GTEST_PROP(SinceTest, TheUnitsOfADurationAddUp, (std::uint8_t days, std::uint16_t seconds)) {
  const auto since = ParseSince(fmt::format("{}d2h3m{}s", days, seconds), kAskedAt);
  RC_ASSERT(since == kAskedAt - days * 24h - 2h - 3min - seconds * 1s);
}

TEST(SinceTest, ATimeNeedsItsOffset) {
  for (const char* text : {"2026-03-01T09:00+08:00", "2026-03-01 01:00:00Z",
                           "2026-02-28T20:00:00.000-05", "2026-03-01 09:00 +08:00"}) {
    EXPECT_EQ(ParseSince(text, {}), kAskedAt) << text;
  }
  for (const char* text : {"", "5", "h", "-1h", "1.5h", "1w", "2h ", "99999999999s", "2026-03-01",
                           "2026-03-01T09:00", "2026-02-30T09:00Z", "infinite-past"}) {
    EXPECT_EQ(ParseSince(text, kAskedAt), std::nullopt) << text;
  }
}

TEST(SinceTest, NothingIsOlderThan1970) {
  EXPECT_EQ(ParseSince("4000000000d4000000000d", kAskedAt), WallTime());
  EXPECT_EQ(ParseSince("0001-01-01T00:00Z", kAskedAt), WallTime());
}

}  // namespace
}  // namespace vastcdc::tail
