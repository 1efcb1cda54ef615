#include "common/base/backoff.h"

#include <random>
#include <utility>

namespace vastcdc {

Duration Backoff::Next() {
  thread_local std::minstd_rand random(std::random_device{}());
  const Duration full = std::exchange(next_, std::min(next_ * 2, limit_));
  return full - Duration(std::uniform_int_distribution<Duration::rep>(0, full.count() / 4)(random));
}

}  // namespace vastcdc
