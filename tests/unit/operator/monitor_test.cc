#include "operator/runtime/monitor.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

TEST(OperatorMonitorTest, OnlyTheLeaderShowsPipelines) {
  const Object pipeline = std::make_shared<const Json>(Json::parse(R"({
    "metadata": {"namespace": "shop", "name": "orders"},
    "status": {"source": {"retainedWalBytes": 1048576},
               "conditions": [{"type": "Ready", "status": "False", "reason": "Paused"},
                              {"type": "WalWarning", "status": "True", "reason": "Above"}]}})"));
  Monitor monitor({});
  monitor.SetLeading([&] { return std::vector{pipeline}; });
  for (const char* line : {"\nvastcdc_operator_leader 1\n",
                           R"({condition="Ready",pipeline="shop/orders",reason="Paused"} 0)",
                           R"({condition="WalWarning",pipeline="shop/orders",reason="Above"} 1)",
                           R"(_retained_wal_bytes{pipeline="shop/orders"} 1048576)"}) {
    EXPECT_THAT(monitor.Measure().Text(), testing::HasSubstr(line));
  }
  monitor.SetLeading(nullptr);
  EXPECT_THAT(monitor.Measure().Text(), testing::HasSubstr("\nvastcdc_operator_leader 0\n"));
  EXPECT_THAT(monitor.Measure().Text(), testing::Not(testing::HasSubstr("orders")));
}

TEST(OperatorMonitorTest, ShowsTheResultOfVerifyBesideALaterFailure) {
  const Object pipeline = std::make_shared<const Json>(Json::parse(R"({
    "metadata": {"namespace": "a", "name": "b"},
    "status": {"verify": {"time": "1970-01-01T00:01:00Z", "nextTime": "1970-01-01T00:02:00Z",
                          "differingTableCount": 2, "extraRows": 7, "error": {}}}})"));
  Monitor monitor({});
  monitor.SetLeading([&] { return std::vector{pipeline}; });
  for (const char* line :
       {R"(_verify_failed{pipeline="a/b"} 1)", R"(_verify_differing_tables{pipeline="a/b"} 2)",
        R"(_verify_rows{kind="extra",pipeline="a/b"} 7)",
        R"(_verify_last_timestamp_seconds{pipeline="a/b"} 60)",
        R"(_verify_next_timestamp_seconds{pipeline="a/b"} 120)"}) {
    EXPECT_THAT(monitor.Measure().Text(), testing::HasSubstr(line));
  }
}

TEST(OperatorMonitorTest, AReconcileThatNeverEndsIsStuckAndOneThatFailsIsNot) {
  Monitor monitor({});
  const Instant long_ago = Now() - metrics::kStuckAfter - 1s;
  monitor.BeginReconcile(Now());
  EXPECT_FALSE(monitor.WhyStuck());
  monitor.BeginReconcile(long_ago);
  EXPECT_TRUE(monitor.WhyStuck());
  monitor.EndReconcile(long_ago, long_ago + 2s, Monitor::Result::kFailed);
  EXPECT_FALSE(monitor.WhyStuck());
  EXPECT_THAT(monitor.Measure().Text(), testing::HasSubstr(R"(_total{result="failed"} 1)"));
  EXPECT_THAT(monitor.Measure().Text(), testing::HasSubstr("_reconcile_seconds_total 2\n"));
}

TEST(OperatorMonitorTest, AStandbyIsReadyUntilItStops) {
  std::stop_source shutdown;
  const Monitor monitor(shutdown.get_token());
  EXPECT_FALSE(monitor.WhyUnready());
  shutdown.request_stop();
  EXPECT_EQ(monitor.WhyUnready(), "Stopping");
}

}  // namespace
}  // namespace vastcdc::op
