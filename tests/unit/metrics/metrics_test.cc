#include <thread>

#include "common/base/watchdog.h"
#include "common/metrics/page.h"
#include "tests/unit/support/testing.h"
#include "worker/cli/terminal_line.h"

namespace vastcdc {
namespace {

TEST(PageTest, GroupsSeriesAndKeepsLabelsText) {
  constexpr metrics::Metric kCount{"a_total", metrics::Type::kCounter, "A."};
  constexpr metrics::Metric kLevel{"b", metrics::Type::kGauge, "B."};
  metrics::Page page;
  page.Add(kCount, std::uint64_t{123'456'789'012'345}, {{"x", "1"}});
  page.Add(kLevel, 0.5);
  page.Add(kCount, 2, {{"x", "\"\\\n"}});
  EXPECT_EQ(page.Text(), R"(# HELP a_total A.
# TYPE a_total counter
a_total{x="1"} 123456789012345
a_total{x="\"\\\n"} 2
# HELP b B.
# TYPE b gauge
b 0.5
)");
}

TEST(WatchdogTest, AnAnnouncedWaitIsExcusedUntilTheNextTurn) {
  Watchdog watchdog;
  watchdog.Reset(1h);
  EXPECT_EQ(watchdog.Overdue(Now() + 59min), 0ms);
  EXPECT_GE(watchdog.Overdue(Now() + 61min), 1min);
  watchdog.Reset();
  EXPECT_GE(watchdog.Overdue(Now() + 59min), 59min);
}

TEST(WatchdogTest, OtherThreadsDoNotKeepItAlive) {
  Watchdog watchdog;
  std::jthread([&] { watchdog.Reset(1h); }).join();
  EXPECT_GE(watchdog.Overdue(Now() + 1min), 1min);
}

TEST(StreamLineTest, ShowsWhatIsKnown) {
  EXPECT_EQ(cli::StreamLine({}, 0), "Starting  0 rows/s");
  const WorkerReport report{.state = WorkerReport::State::kStreaming,
                            .position = Offset{0x1924E50, "0/1924E50"},
                            .lag_bytes = 3 << 19,
                            .lag_seconds = 2};
  EXPECT_EQ(cli::StreamLine(report, 1199.6),
            "Streaming  1200 rows/s  lag 2 s  1.5 MiB behind  at 0/1924E50");
}

}  // namespace
}  // namespace vastcdc
