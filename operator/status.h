#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/kube/events.h"
#include "operator/verdict.h"

// The operator's part of a pipeline's status, and its events. Nothing here does I/O.
namespace vastcdc::op {

// What the resource has now of observedGeneration, conditions and source.
[[nodiscard]] Json OwnStatus(const Json& resource);
// What it should have. While nothing happens, that equals OwnStatus.
[[nodiscard]] Json BuildStatus(const Situation& situation, const Memory& memory,
                               const Verdict& verdict);

// Turns changes of one pipeline's status into events, each of them once.
class Herald {
 public:
  // `status` has just replaced that of `resource`, or is the same.
  [[nodiscard]] std::vector<kube::Event> News(const Json& resource, const Json& status,
                                              const Verdict& verdict, WallTime now);

 private:
  std::map<std::string, std::string> told_;  // The digest of the last incident of each kind.
};

}  // namespace vastcdc::op
