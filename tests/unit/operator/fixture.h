#pragma once

#include <nlohmann/json.hpp>

#include "operator/controller/events.h"
#include "operator/controller/status.h"

namespace vastcdc::op {

// The pipeline shop/orders at generation 1, as the API server holds it, with `spec` merged in.
[[nodiscard]] Json SampleResource(const Json& spec = Json::object());
[[nodiscard]] Settings SampleSettings();
[[nodiscard]] Claim SampleClaim();
// What verify writes if one of two tables lacks so many rows.
[[nodiscard]] std::string SampleSummary(int missing_rows);

// A pipeline that streams, with all its objects in place. A test changes one thing, and observes.
class Fixture {
 public:
  explicit Fixture(const Json& spec = Json::object());

  // Changes the spec, as a new generation.
  void Edit(const Json& spec);
  // The worker reports now, with `fields` merged in.
  void Report(const Json& fields = Json::object());
  void Finish(Job job, const JobResult& result);
  // A second passes, and a pod of the CronJob ends with this termination message.
  void EndVerify(const std::string& message);
  void Pass(Duration time);

  [[nodiscard]] ObservedState Observe();
  [[nodiscard]] PlanInput Input() { return PlanInputOf(Observe(), state); }
  [[nodiscard]] ReadyCondition Ready() {
    return ComputeReadyCondition(Observe(), state, std::nullopt);
  }
  // Stores the status as the operator would, and returns the reasons of the events.
  std::vector<std::string> Publish();
  [[nodiscard]] Json Condition(const std::string& type) const;

  // Whole, as the API server has them.
  Json resource;
  std::map<OwnedResource, Json> resources;
  std::vector<Json> pods;

  ReconcileState state;
  Instant now{1000h};
  WallTime wall{500000h};

 private:
  StatusEvents events_;
};

}  // namespace vastcdc::op
