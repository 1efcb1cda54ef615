#include "worker/pipeline/recovery.h"

#include <algorithm>
#include <tuple>

#include "common/db/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/source/causes.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {
namespace {

bool WantsReset(const Pipeline& pipeline, const std::optional<Progress>& progress) {
  return pipeline.request.action == RequestSpec::Action::kReset &&
         HasNewRequest(pipeline, progress);
}

// What is missing between the checkpoint and the source's log, if anything.
std::optional<Error> FindGap(const Pipeline& pipeline, const Checkpoint& checkpoint,
                             const SourceFacts& source) {
  const std::optional<Progress>& progress = checkpoint.progress;
  if (progress && source.rewind) return source.rewind;
  // Before the lock, the sink has not been asked, and may be further or know the lost progress.
  if (source.log_problem || !source.earliest) return source.log_problem;
  if (!progress && checkpoint.lost) return Error(kCheckpointLost, "the checkpoint was deleted");
  if (!progress || source.seeks || *source.earliest <= progress->offset) return std::nullopt;
  return Error(db::kSlotLost, "the slot {} is at {}, but changes were delivered only up to {}",
               pipeline.source.slot.name, source.earliest->token, progress->offset.token);
}

// Above every generation that is known. Taken from the clock, it is also above the forgotten ones.
std::uint32_t NextGeneration(const RecoveryInput& input, WallTime now) {
  const auto above = [](const std::optional<Progress>& known) {
    return known ? known->generation + 1 : 1;
  };
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  return std::max({static_cast<std::uint32_t>(seconds), above(input.checkpoint.progress),
                   above(input.in_sink)});
}

Progress NextProgress(const Pipeline& pipeline, const RecoveryInput& input,
                      const Decision& decision, const Progress& fresh) {
  const bool anew = decision.action == Decision::Action::kStartAnew;
  Progress next = anew ? fresh : *decision.latest;
  if (decision.latest) {
    next.tables = decision.latest->tables;
    next.subscriptions = decision.latest->subscriptions;
  }
  // On a server that has gone back in time, no row is too old to differ.
  if (anew && decision.latest && NeedsNewLog(decision.error->cause().reason)) {
    next.horizon = decision.latest->horizon;
  }
  if (anew || WantsReset(pipeline, decision.latest)) {
    next.generation = NextGeneration(input, decision.not_before);
  }
  if (!pipeline.request.id.empty()) next.request_id = pipeline.request.id;
  next.timeline = fresh.timeline;
  next.owner = fresh.owner;
  return next;
}

Decision Stop(Decision decision, Error why) {
  decision.action = Decision::Action::kStop;
  decision.error = std::move(why);
  return decision;
}

}  // namespace

Decision Decide(const Pipeline& pipeline, const RecoveryInput& input) {
  const SourceFacts& source = input.source;
  const Progress fresh{.source = source.identity,
                       .timeline = source.timeline,
                       .owner = pipeline.uid,
                       .offset = source.earliest.value_or(Offset()),
                       .request_id = pipeline.request.id};
  Checkpoint checkpoint = input.checkpoint;
  std::optional<Progress>& latest = checkpoint.progress;
  latest = LatestProgress(latest, input.in_sink, source, pipeline.uid);

  // Only a Reset accepts another source, whatever onLoss says.
  std::optional<Error> gap = FindSourceChange(latest, source.identity);
  if (gap && !WantsReset(pipeline, latest)) return Stop({}, *gap);
  // A worker that is not in charge must change nothing.
  if (source.log_problem && source.log_problem->retryable()) return Stop({}, *source.log_problem);
  if (!gap) gap = FindGap(pipeline, checkpoint, source);

  Decision decision;
  if (gap && !checkpoint.has_open_gap()) {
    if (gap->cause() == db::kSlotLost && latest &&
        !AcceptsGap(pipeline, latest, gap->cause().reason)) {
      return Stop({.reports_gap = true}, *gap);
    }
    // Without a progress, a request that was carried out long ago would look new.
    if (checkpoint.lost && !latest) latest = fresh;
    checkpoint.gap = {IncidentOf(*gap, input.now), /*open=*/true};
    decision.with_gap = checkpoint;
  }
  if (checkpoint.has_open_gap()) {
    const Incident& open = checkpoint.gap->incident;
    if (!AcceptsGap(pipeline, latest, open.reason)) return Stop(decision, ErrorOfGap(open));
    decision.error = ErrorOfGap(open);
    decision.renew_log = source.log_problem ||
                         (NeedsNewLog(open.reason) && (decision.with_gap || !input.log_renewed));
  }

  if (!latest || checkpoint.has_open_gap()) decision.action = Decision::Action::kStartAnew;
  decision.latest = latest;
  decision.not_before = input.now;
  if (checkpoint.lost && !input.in_sink) {
    decision.not_before = std::chrono::floor<std::chrono::seconds>(input.now) + 1s;
  }
  decision.next = NextProgress(pipeline, input, decision, fresh);
  return decision;
}

std::optional<Progress> LatestProgress(const std::optional<Progress>& stored,
                                       const std::optional<Progress>& in_sink,
                                       const SourceFacts& source, const std::string& owner) {
  if (!in_sink || in_sink->source != source.identity) return stored;
  if (!stored) {
    // A namesake that was deleted took its log along, so the log here is a younger one.
    const bool namesake =
        in_sink->owner != owner && (source.seeks || source.earliest > in_sink->offset);
    return namesake ? std::nullopt : in_sink;
  }
  const auto order = [](const Progress& progress) {
    return std::tuple(progress.generation, progress.offset.sequence, progress.revision(),
                      progress.ordinal_limit);
  };
  return order(*in_sink) > order(*stored) ? in_sink : stored;
}

bool HasNewRequest(const Pipeline& pipeline, const std::optional<Progress>& progress) {
  return !pipeline.request.id.empty() && (!progress || progress->request_id != pipeline.request.id);
}

OnLoss PolicyFor(const Pipeline& pipeline, std::string_view reason) {
  // To stop would bring no log back, and the gap would grow.
  return pipeline.source.slot.on_loss.value_or(NeedsNewLog(reason) ? OnLoss::kResync
                                                                   : OnLoss::kStop);
}

bool AcceptsGap(const Pipeline& pipeline, const std::optional<Progress>& progress,
                std::string_view reason) {
  return PolicyFor(pipeline, reason) != OnLoss::kStop ||
         (HasNewRequest(pipeline, progress) && !pipeline.request.is_narrowed());
}

std::optional<Error> FindSourceChange(const std::optional<Progress>& progress,
                                      const SourceIdentity& source) {
  if (!progress || progress->source == source) return std::nullopt;
  return Error(kSourceChanged, "the stream began on ({}), and this is ({})",
               progress->source.Describe(), source.Describe());
}

bool NeedsNewLog(std::string_view reason) {
  return reason == db::kSlotLost.reason || reason == db::kPublicationMissing.reason;
}

Error ErrorOfGap(const Incident& gap) {
  std::string_view reason = db::kSlotLost.reason;
  for (const Cause& cause :
       {db::kPublicationMissing, kSourceRewound, kSourceChanged, kCheckpointLost}) {
    if (cause.reason == gap.reason) reason = cause.reason;
  }
  // The message has the remedy already.
  return {Cause{reason, Recovery::kNeedsPerson, ""}, "{}", gap.message};
}

}  // namespace vastcdc
