#include "worker/pipeline/copy_meter.h"

#include "tests/unit/support/testing.h"
#include "worker/cli/terminal_line.h"

namespace vastcdc {
namespace {

TEST(CopyMeterTest, EstimatesByTheRateSinceItsOwnStart) {
  CopyMeter meter;
  const Instant start;
  meter.Expect({.owed = {{1, {.rows = 400}}, {2, {}}}}, {{1, 1000}, {2, 1000}}, start);
  EXPECT_EQ(meter.Read(start)->seconds_left, std::nullopt);
  meter.Note(1, "s.t", 500, false);
  EXPECT_EQ(cli::CopyBar(*meter.Read(start + 10s)),
            "[#####...............] 25%  500 of about 2000 rows  2:30 left  s.t");
  meter.Note(1, "s.t", 1200, true);
  meter.Note(2, "s.u", 1300, false);
  EXPECT_EQ(cli::CopyBar(*meter.Read(start + 20s)),
            "[###################.] 99%  2500 of about 2500 rows  s.u");
  meter.Note(2, "s.u", 1300, true);
  EXPECT_FALSE(meter.Read(start + 20s));
}

}  // namespace
}  // namespace vastcdc
