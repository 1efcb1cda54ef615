#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/kube/events.h"
#include "operator/controller/ready_condition.h"
#include "operator/controller/subscription_status.h"

namespace vastcdc::op {

// Turns changes of one pipeline's status into events, each of them once.
class StatusEvents {
 public:
  // `status` has just replaced that of `resource`, or is the same.
  [[nodiscard]] std::vector<kube::Event> Unrecorded(const Json& resource, const Json& status,
                                                    const ReadyCondition& ready, WallTime now);

 private:
  std::map<std::string, std::string> recorded_;  // The digest of the last incident of each kind.
  SuspensionEvents suspensions_;
};

}  // namespace vastcdc::op
