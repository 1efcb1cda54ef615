#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/kube/events.h"
#include "operator/controller/observed_state.h"

// What the operator makes of status.subscriptions, which the worker writes. No I/O.
namespace vastcdc::op {

// Whether it is still there although no worker keeps it up to date.
[[nodiscard]] bool HasStaleSubscriptions(const ObservedState& observed,
                                         const ReconcileState& state);

// Names each one with its cause. Empty if none is suspended.
[[nodiscard]] std::string DescribeSuspended(const Json& resource);

// One event for all that were suspended since the last call, and one for all that are back.
class SuspensionEvents {
 public:
  [[nodiscard]] std::vector<kube::Event> Unrecorded(const Json& resource);

 private:
  std::map<std::string, std::string> recorded_;  // By the suspended one's name, its cause.
};

}  // namespace vastcdc::op
