#include <cstdlib>

#include "common/base/log.h"
#include "tests/unit/support/testing.h"

int main(int argc, char** argv) {
  // Property tests are seeded, so that a run can be repeated. RC_PARAMS overrides this.
  setenv("RC_PARAMS", "seed=20240301 max_success=300", 0);  // NOLINT(concurrency-mt-unsafe)
  vastcdc::log::SetLevel("error");  // The simulation would log many thousand lines.
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
