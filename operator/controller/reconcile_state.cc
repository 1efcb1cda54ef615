#include "operator/controller/reconcile_state.h"

#include <algorithm>

namespace vastcdc::op {
namespace {

// A server that writes no faster than this is caught within seconds of passing a threshold.
constexpr std::uint64_t kWalBytesPerSecond = 32 << 20U;
constexpr std::uint64_t kShortestIntervalSeconds = 3;
constexpr std::uint64_t kRunningIntervalSeconds = 60;
constexpr std::uint64_t kPausedIntervalSeconds = 300;

}  // namespace

void ReconcileState::RecordResult(const JobRequest& request, const JobResult& result, Instant now) {
  running.reset();
  if (result.failure && result.failure->cause() == kInterrupted) return;
  LastRun& run = runs[request.job];
  if (!result.failure || run.generation != request.generation) run.backoff.Reset();
  run.generation = request.generation;
  run.failure = result.failure;
  run.due = result.failure ? now + run.backoff.Next() : now;
  if (request.job == Job::kDeprovision) why_slot_remains = result.why_slot_remains;
  if (result.claim) granted = result.claim;
  if (result.usage) {
    usage = result.usage;
    runs[Job::kMeasure] = {.generation = request.generation,
                           .due = now + MeasureInterval(request.pipeline, usage->retained_bytes)};
  }
}

const ReconcileState::LastRun* ReconcileState::LastRunOf(Job job, std::int64_t generation) const {
  const auto found = runs.find(job);
  return found != runs.end() && found->second.generation == generation ? &found->second : nullptr;
}

Duration MeasureInterval(const Pipeline& pipeline, std::uint64_t retained_bytes) {
  const SlotSpec& slot = pipeline.source.slot;
  std::uint64_t seconds = pipeline.paused ? kPausedIntervalSeconds : kRunningIntervalSeconds;
  for (const std::uint64_t threshold : {slot.wal_warning, slot.wal_limit.value_or(UINT64_MAX)}) {
    const auto [low, high] = std::minmax(threshold, retained_bytes);
    seconds = std::min(seconds, (high - low) / kWalBytesPerSecond);
  }
  return std::chrono::seconds(std::max(seconds, kShortestIntervalSeconds));
}

}  // namespace vastcdc::op
