#include "worker/source/postgres/stream/history.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(HistoryTest, FindsWhereEachAncestorWasLeft) {
  const char* history =
      "1\t0/3000158\tno recovery target specified\n\n"
      "# 2\t0/1\ta comment\n"
      "12\t1/A0\tat restore point \"x\"\n";
  EXPECT_EQ(FindFork(history, 1), Lsn(0x3000158));
  EXPECT_EQ(FindFork(history, 12), Lsn(0x1000000A0));
  EXPECT_EQ(FindFork(history, 2), std::nullopt);
}

TEST(HistoryTest, DamagedFileVouchesForNothing) {
  for (const char* history : {"", "1", "1\t", "1\tnowhere\treason", "\t0/1"}) {
    EXPECT_EQ(FindFork(history, 1), std::nullopt) << history;
  }
}

}  // namespace
}  // namespace vastcdc::postgres
