#include "common/kube/leader.h"

#include "tests/unit/kube/scripted_server.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

Json LeaseOf(const std::string& holder, const std::string& version) {
  Json lease = ObjectNamed("lead", version);
  lease["spec"] = {{"holderIdentity", holder},
                   {"leaseDurationSeconds", 20},
                   {"leaseTransitions", 4},
                   {"acquireTime", "2001-01-01T00:00:00.000000Z"},
                   {"renewTime", "2001-01-01T00:00:00.000000Z"}};
  return lease;
}

class CandidateTest : public testing::Test {
 protected:
  // Null for no bid.
  Json BidAt(Duration time, const Json& lease) {
    return candidate.Bid(lease, Instant(time), WallTime(time)).value_or(nullptr);
  }

  Candidate candidate{{{"shop", "lead"}, "me"}};
};

TEST_F(CandidateTest, MakesTheFirstLease) {
  EXPECT_EQ(BidAt(1s, nullptr), Json::parse(R"({
    "metadata": {"namespace": "shop", "name": "lead"},
    "spec": {"holderIdentity": "me", "leaseDurationSeconds": 15, "leaseTransitions": 0,
             "acquireTime": "1970-01-01T00:00:01.000000Z",
             "renewTime": "1970-01-01T00:00:01.000000Z"}})"));
}

TEST_F(CandidateTest, ARenewalIsNoTransition) {
  const Json bid = BidAt(1s, LeaseOf("me", "7"));
  EXPECT_EQ(VersionOf(bid), "7");
  EXPECT_EQ(IntegerAt(bid, {"spec", "leaseTransitions"}), 4);
  EXPECT_EQ(TextAt(bid, {"spec", "acquireTime"}), "2001-01-01T00:00:00.000000Z");
  EXPECT_EQ(TextAt(bid, {"spec", "renewTime"}), "1970-01-01T00:00:01.000000Z");
}

TEST_F(CandidateTest, WaitsTheRivalsDurationFromTheLastChangeItSaw) {
  EXPECT_TRUE(BidAt(0s, LeaseOf("rival", "1")).is_null());
  EXPECT_TRUE(BidAt(19s, LeaseOf("rival", "2")).is_null());
  EXPECT_TRUE(BidAt(38s, LeaseOf("rival", "2")).is_null());
  EXPECT_EQ(IntegerAt(BidAt(39s, LeaseOf("rival", "2")), {"spec", "leaseTransitions"}), 5);
}

TEST_F(CandidateTest, TakesAReleasedLeaseAtOnce) {
  EXPECT_TRUE(BidAt(0s, LeaseOf("rival", "1")).is_null());
  EXPECT_FALSE(BidAt(1s, LeaseOf("", "2")).is_null());
}

TEST_F(CandidateTest, ADeletedLeaseDoesNotShortenTheWait) {
  EXPECT_TRUE(BidAt(0s, LeaseOf("rival", "1")).is_null());
  EXPECT_TRUE(BidAt(19s, nullptr).is_null());
  EXPECT_FALSE(BidAt(20s, nullptr).is_null());
}

class RunAsLeaderTest : public testing::Test {
 protected:
  void LetItWin() {
    server.Reply(200, LeaseOf("", "1"));
    server.Reply(200, LeaseOf("me", "2"));
  }

  static void WorkUntilStopped(const std::stop_token& term) { EXPECT_FALSE(SleepFor(60s, term)); }

  ScriptedServer server;
  Client client = server.Connect();
  Election election{{"shop", "lead"}, "me", 5min, 4min, 1min};
  std::stop_source stop;
};

TEST_F(RunAsLeaderTest, ReleasesTheLeaseOnlyAfterTheWorkHasEnded) {
  LetItWin();
  EXPECT_TRUE(RunAsLeader(client, election, stop.get_token(), [&](const std::stop_token& term) {
    stop.request_stop();
    WorkUntilStopped(term);
    EXPECT_EQ(server.RequestCount(), 2U);
    server.Reply(200, LeaseOf("me", "2"));
    server.Reply(200, LeaseOf("", "3"));
  }));
  const Json released = Json::parse(server.RequestAt(3).body);
  EXPECT_EQ(VersionOf(released), "2");
  EXPECT_EQ(TextAt(released, {"spec", "holderIdentity"}), "");
}

TEST_F(RunAsLeaderTest, StopsTheWorkWhenARivalHasTheLease) {
  election.retry_period = 1ms;
  LetItWin();
  server.Reply(409, Json::object());
  server.Reply(200, LeaseOf("rival", "3"));
  EXPECT_FALSE(RunAsLeader(client, election, stop.get_token(), WorkUntilStopped));
  EXPECT_EQ(server.RequestCount(), 4U);
}

TEST_F(RunAsLeaderTest, StopsTheWorkWhenTheServerStaysSilent) {
  election.retry_period = 1ms;
  election.renew_deadline = 200ms;
  LetItWin();
  const Instant started = Now();
  EXPECT_FALSE(RunAsLeader(client, election, stop.get_token(), WorkUntilStopped));
  EXPECT_GE(Now() - started, election.renew_deadline);
}

TEST_F(RunAsLeaderTest, DoesNoWorkAfterLosingTheRaceToWrite) {
  server.Reply(200, LeaseOf("", "1"));
  server.Reply(409, Json::object());
  stop.request_stop();
  EXPECT_TRUE(RunAsLeader(client, election, stop.get_token(),
                          [](const std::stop_token& /*term*/) { ADD_FAILURE(); }));
  EXPECT_EQ(server.RequestCount(), 2U);
}

}  // namespace
}  // namespace vastcdc::kube
