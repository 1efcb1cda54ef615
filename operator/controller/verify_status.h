#pragma once

#include <string>

#include "operator/controller/observed_state.h"

// status.verify. It outlasts the pods that it comes from. Nothing here does I/O.
namespace vastcdc::op {

// What it should be. Null without verify.schedule.
[[nodiscard]] Json VerifyStatus(const ObservedState& observed);

// The message for a result that does not agree.
[[nodiscard]] std::string DescribeDifferences(const Json& verify);

}  // namespace vastcdc::op
