#include "operator/source/claims.h"

#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

class ClaimsTest : public testing::Test {
 protected:
  std::string RivalTakes(const Claim& wanted) {
    return ReasonOf([&] { claims.Take("uid-2", {"billing", "rival"}, wanted); });
  }

  Claims claims;
  Claim claim = SampleClaim();
};

TEST_F(ClaimsTest, ASlotHasOneHolderUntilThatLetsGo) {
  claims.Take("uid-1", {"shop", "orders"}, claim);
  claims.Take("uid-1", {"shop", "orders"}, claim);
  claim.database = "other";  // Slot names are shared by a server's databases.
  EXPECT_THAT(ErrorOf([&] { claims.Take("uid-2", {"billing", "rival"}, claim); }),
              testing::StartsWith("SlotClaimed: the slot s belongs to the pipeline shop/orders"));
  claims.Release("uid-1");
  EXPECT_EQ(RivalTakes(claim), "no error");
}

TEST_F(ClaimsTest, ServersDoNotShareNames) {
  claims.Take("uid-1", {"shop", "orders"}, claim);
  claim.system_id = "7002";
  EXPECT_EQ(RivalTakes(claim), "no error");
}

TEST_F(ClaimsTest, APublicationIsSharedOnlyIfNobodyManagesIt) {
  claim.manages_publication = false;
  claims.Take("uid-1", {"shop", "orders"}, claim);
  claim.slot = "s2";
  EXPECT_EQ(RivalTakes(claim), "no error");
  claim.manages_publication = true;
  EXPECT_EQ(RivalTakes(claim), "PublicationClaimed");
  claim.database = "other";
  EXPECT_EQ(RivalTakes(claim), "no error");
}

TEST_F(ClaimsTest, AClaimSurvivesARestartInTheStatus) {
  EXPECT_EQ(RecordedClaim(SampleResource()), std::nullopt);
  EXPECT_EQ(RecordedClaim(Fixture().resource), claim);
  claims.Restore(Fixture().resource);
  EXPECT_EQ(RivalTakes(claim), "SlotClaimed");
}

}  // namespace
}  // namespace vastcdc::op
