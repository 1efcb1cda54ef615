#pragma once

#include "common/base/clock.h"

namespace vastcdc {

// Delays that double up to a limit. Each is shortened at random by up to a quarter, so that
// clients that failed together do not return together.
class Backoff {
 public:
  Backoff(Duration first, Duration limit) : first_(first), limit_(limit), next_(first) {}

  [[nodiscard]] Duration Next();
  void Reset() { next_ = first_; }

 private:
  Duration first_;
  Duration limit_;
  Duration next_;
};

}  // namespace vastcdc
