#pragma once

#include "common/base/file.h"

namespace vastcdc {

// A descriptor that turns readable on Wake(), so that any thread can end another's poll().
class Waker {
 public:
  Waker();

  void Wake() const;
  void Clear() const;
  [[nodiscard]] int fd() const { return event_.get(); }

 private:
  UniqueFd event_;
};

}  // namespace vastcdc
