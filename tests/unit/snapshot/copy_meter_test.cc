#include "worker/snapshot/copy_meter.h"

#include "tests/unit/support/testing.h"
#include "worker/cli/terminal_line.h"

namespace vastcdc::snapshot {
namespace {

TEST(CopyMeterTest, EstimatesByTheRateSinceItsOwnStart) {
  CopyMeter meter;
  const Instant start;
  const TableSchema first{.name = {"s", "t"}, .id = 1};
  const TableSchema second{.name = {"s", "u"}, .id = 2};
  meter.Expect({{1, {.rows = 400}}, {2, {}}}, start);
  meter.SetEstimates({{1, 1000}, {2, 1000}});
  EXPECT_EQ(meter.Read(start)->seconds_left, std::nullopt);
  meter.Note(first, 500);
  EXPECT_EQ(cli::CopyBar(*meter.Read(start + 10s)),
            "[#####...............] 25%  500 of about 2000 rows  2:30 left  s.t");
  meter.Note(first, 1200);
  meter.Finish(first);
  meter.Note(second, 1300);
  EXPECT_EQ(cli::CopyBar(*meter.Read(start + 20s)),
            "[###################.] 99%  2500 of about 2500 rows  s.u");
  meter.Finish(second);
  EXPECT_FALSE(meter.Read(start + 20s));
}

}  // namespace
}  // namespace vastcdc::snapshot
