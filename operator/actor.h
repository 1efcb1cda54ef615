#pragma once

#include "common/kube/client.h"
#include "common/kube/events.h"
#include "operator/situation.h"

namespace vastcdc::op {

// Makes the writes of one look at one pipeline, and keeps `situation` and `memory` in step with
// what the API server answers. All that it is given must outlive it.
class Actor {
 public:
  Actor(kube::Client& client, kube::EventRecorder& events, Situation& situation, Memory& memory,
        kube::Call call);

  void Take(Step step);
  // Throws ObjectChanged if the resource is no longer as it was seen.
  void WriteStatus(const Json& status);
  // Logs it too.
  void Tell(const kube::Event& event);

 private:
  void SetFinalizer(bool present);
  void RecordClaim();
  void ForgetClaim();
  void CreateCheckpoint();
  void ApplyWorker();
  void Remove(Part part);
  void Release();
  void RequireFreeName(Part part);
  void Keep(Part part, Json stored);
  void KeepResource(Json stored);

  kube::Client& client_;
  kube::EventRecorder& events_;
  Situation& situation_;
  Memory& memory_;
  const kube::Call call_;
  const ObjectKey key_;
};

// The warning for a slot that stays in the database although its pipeline no longer uses it.
[[nodiscard]] kube::Event SlotLeftBehind(const Claim& claim, std::string_view why);

}  // namespace vastcdc::op
