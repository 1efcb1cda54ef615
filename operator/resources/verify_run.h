#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "common/base/clock.h"
#include "common/kube/object.h"

// How a pod of verify.schedule has ended. It tells by its termination message, which needs no
// rights, and which the operator gets from the watch that also shows a pod that died.
namespace vastcdc::op {

inline constexpr const char* kVerifyContainer = "verify";

struct VerifyRun {
  WallTime time;
  kube::Json fields;  // Those of status.verify that it sets: either `error`, or a whole result.

  friend bool operator==(const VerifyRun&, const VerifyRun&) = default;
};

// Nothing until the pod has ended.
[[nodiscard]] std::optional<VerifyRun> ReadVerifyRun(const kube::Json& pod);

}  // namespace vastcdc::op
