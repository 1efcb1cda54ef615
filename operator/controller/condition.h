#pragma once

#include <string>

#include "common/kube/object.h"

namespace vastcdc::op {

// An item of status.conditions, without its time and its generation.
struct Condition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
};

[[nodiscard]] inline Condition ReadCondition(const kube::Json& item) {
  return {kube::TextAt(item, {"type"}), kube::TextAt(item, {"status"}),
          kube::TextAt(item, {"reason"}), kube::TextAt(item, {"message"})};
}

}  // namespace vastcdc::op
