#pragma once

#include <span>

#include "common/kube/client.h"
#include "common/kube/events.h"
#include "operator/controller/observed_state.h"

namespace vastcdc::op {

// Makes the writes of one reconcile, and keeps `observed` and `state` in step with
// what the API server answers. All that it is given must outlive it.
class Applier {
 public:
  Applier(kube::Client& client, kube::EventRecorder& events, ObservedState& observed,
          ReconcileState& state, kube::Call call);

  void Take(Step step);
  // Throws ObjectChanged if the resource is no longer as it was seen.
  void WriteStatus(const Json& status);
  // Removes the worker's status.subscriptions. It throws as WriteStatus does.
  void ClearSubscriptions();
  // Logs it too.
  void RecordEvent(const kube::Event& event);

 private:
  void SetFinalizer(bool present);
  void RecordClaim();
  void ForgetClaim();
  void CreateCheckpoint();
  void Apply(std::span<const OwnedResource> resources);
  void DeleteCronJob();
  void Remove(OwnedResource owned);
  void Release();
  void RequireFreeName(OwnedResource owned);
  void Store(OwnedResource owned, Json stored);
  void StorePipeline(Json stored);

  kube::Client& client_;
  kube::EventRecorder& events_;
  ObservedState& observed_;
  ReconcileState& state_;
  const kube::Call call_;
  const ObjectKey key_;
};

// The warning for a slot that stays in the database although its pipeline no longer uses it.
[[nodiscard]] kube::Event SlotLeftBehind(const Claim& claim, std::string_view why);

}  // namespace vastcdc::op
