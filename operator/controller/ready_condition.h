#pragma once

#include <optional>
#include <string>

#include "operator/controller/observed_state.h"

namespace vastcdc::op {

// How a pipeline is doing, in one sentence. It becomes Ready, Reconciling and Stalled.
struct ReadyCondition {
  enum class State {
    kReady,
    kPaused,
    kWorking,   // On its way, with nothing wrong.
    kRetrying,  // Held up by a fault that may pass.
    kStalled,   // It needs a person.
  };

  State state;
  std::string reason;
  std::string message;
};

// `failure` is that of the step just tried, if it failed.
[[nodiscard]] ReadyCondition ComputeReadyCondition(const ObservedState& observed,
                                                   const ReconcileState& state,
                                                   const std::optional<Error>& failure);

}  // namespace vastcdc::op
