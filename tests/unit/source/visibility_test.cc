#include "worker/source/postgres/snapshot/visibility.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(VisibilityTest, XidIsSeenIfItIsOlderAndNotRunning) {
  const Visibility sees = SeenByXid("10:20:10,14");
  EXPECT_THAT((std::vector{sees(9), sees(10), sees(11), sees(14), sees(19), sees(20)}),
              testing::ElementsAre(true, false, true, false, true, false));
}

TEST(VisibilityTest, CommitIdsAreComparedAcrossAWrap) {
  // The snapshot's ids have an epoch, and the stream's do not.
  const Visibility by_xid = SeenByXid("4294967290:4294967300:");
  EXPECT_TRUE(by_xid(4294967295) && by_xid(3));
  EXPECT_FALSE(by_xid(4));
  // Here it is the other way round.
  const Visibility by_csn = SeenByCsn("A");
  EXPECT_TRUE(by_csn(0xFFFFFFFF) && by_csn(0x100000009));
  EXPECT_FALSE(by_csn(0x10000000A));
}

TEST(VisibilityTest, DamagedSnapshotIsRefused) {
  for (const char* text : {"", "1:2", "1:x:", "1:2:3,", "1:2:3:4"}) {
    EXPECT_EQ(ReasonOf([&] { (void)SeenByXid(text); }), "BadMessage") << text;
  }
  EXPECT_EQ(ReasonOf([] { (void)SeenByCsn("G"); }), "BadMessage");
}

}  // namespace
}  // namespace vastcdc::postgres
