#include "operator/resources/checkpoint.h"

#include <nlohmann/json.hpp>

#include "common/db/wal_limit.h"
#include "common/kube/encoding.h"

namespace vastcdc::op {
namespace {

constexpr const char* kLossAnnotation = "vastcdc.io/wal-loss";
constexpr const char* kLossTimeAnnotation = "vastcdc.io/wal-loss-time";

Checkpoint CheckpointIn(const Json& config_map) {
  if (kube::FieldAt(config_map, {"data", kCheckpointKey}) == nullptr) return {};
  return ParseCheckpoint(kube::TextAt(config_map, {"data", kCheckpointKey}), "the checkpoint");
}

// The worker's image may be older than the operator's, so the stored text keeps its version. Every
// version has these two fields in the same form.
void StoreGap(Json& config_map, const Checkpoint& checkpoint) {
  const Json current = Json::parse(WriteCheckpoint(checkpoint));
  Json& text = config_map["data"][kCheckpointKey];
  Json stored = text.is_string() ? Json::parse(text.get<std::string>()) : current;
  for (const char* field : {"lastGap", "lost"}) {
    if (current.contains(field)) stored[field] = current[field];
  }
  text = stored.dump() + "\n";
}

}  // namespace

Json WalLoss::ToJson() const {
  return {{"reason", db::kWalLimitExceeded.reason}, {"message", message}, {"time", time}};
}

CheckpointState ReadCheckpointState(const Json& config_map) {
  CheckpointState state;
  try {
    const Checkpoint checkpoint = CheckpointIn(config_map);
    state.stream_started = checkpoint.progress || checkpoint.lost;
    if (checkpoint.progress) {
      const auto& identity = checkpoint.progress->source.identity;
      if (identity.contains("slot")) state.slot = identity.at("slot");
    }
    state.handover = checkpoint.handover;
    if (checkpoint.has_open_gap()) state.open_gap = checkpoint.gap->incident;
    if (const auto& gap = checkpoint.gap;
        gap && gap->incident.reason == db::kWalLimitExceeded.reason) {
      state.wal_loss = {gap->incident.message, kube::FormatTime(gap->incident.time)};
    }
  } catch (const Error&) {
    // It may hold a position, so no slot may be made. The worker reports what is wrong with it.
    state.stream_started = true;
  }
  WalLoss annotated{kube::TextAt(config_map, {"metadata", "annotations", kLossAnnotation}),
                    kube::TextAt(config_map, {"metadata", "annotations", kLossTimeAnnotation})};
  if (kube::ParseTime(annotated.time)) state.wal_loss = std::move(annotated);
  return state;
}

void MarkCheckpointLost(Json& config_map) {
  config_map["data"][kCheckpointKey] = WriteCheckpoint({.lost = true});
}

void RecordWalLoss(Json& config_map, const Error& loss) {
  Json& annotations = config_map["metadata"]["annotations"];
  try {
    Checkpoint checkpoint = CheckpointIn(config_map);
    db::NoteWalLoss(checkpoint, loss);
    StoreGap(config_map, checkpoint);
    for (const char* name : {kLossAnnotation, kLossTimeAnnotation}) annotations.erase(name);
  } catch (const Error& error) {
    // The database must not wait for someone to repair the checkpoint or upgrade the operator.
    annotations[kLossAnnotation] =
        fmt::format("{} The operator could not record this in the checkpoint. {}", loss.message(),
                    error.what());
    annotations[kLossTimeAnnotation] = kube::FormatTime(WallNow());
  }
}

}  // namespace vastcdc::op
