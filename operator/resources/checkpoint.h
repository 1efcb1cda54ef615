#pragma once

#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/state/checkpoint.h"
#include "operator/resources/owned_resource.h"

// The ConfigMap that holds a worker's checkpoint. No other part of the operator knows its format.
namespace vastcdc::op {

// The operator dropped the slot for passing walLimit.
struct WalLoss {
  std::string message;
  std::string time;

  // As status.source.lastLoss has it.
  [[nodiscard]] Json ToJson() const;
  friend bool operator==(const WalLoss&, const WalLoss&) = default;
};

struct CheckpointState {
  bool stream_started = false;  // It holds a position, once held one, or cannot be read.
  std::string slot;             // That of the position, if known.
  std::optional<WalLoss> wal_loss;
  std::optional<Incident> open_gap;  // One that has not been accepted.
  std::optional<Handover> handover;

  friend bool operator==(const CheckpointState&, const CheckpointState&) = default;
};

[[nodiscard]] CheckpointState ReadCheckpointState(const Json& config_map);

// For a ConfigMap that replaces one which is known to have held a position.
void MarkCheckpointLost(Json& config_map);

// A checkpoint that is damaged or too new is left as it is. The loss then goes into an annotation,
// with the reason, and reaches the status and the events from there.
void RecordWalLoss(Json& config_map, const Error& loss);

}  // namespace vastcdc::op
