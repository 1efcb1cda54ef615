#include "worker/pipeline/takeover.h"

#include <thread>

#include "common/base/log.h"
#include "common/base/watchdog.h"
#include "common/db/causes.h"
#include "worker/model/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/first_start.h"
#include "worker/pipeline/resume.h"
#include "worker/source/causes.h"
#include "worker/subscription/hiding.h"

namespace vastcdc {
namespace {

Progress FreshProgress(const Pipeline& pipeline, const Source& source, Lsn position) {
  return {.source = source.identity(),
          .timeline = source.timeline(),
          .owner = pipeline.uid,
          .position = position,
          .request_id = pipeline.request.id};
}

void StoreCheckpoint(WorkerContext& context, const Checkpoint& checkpoint) {
  context.store.Save(checkpoint);
  context.tracker.NoteStored(checkpoint);
}

SinkHooks HooksUntilShutdown(WorkerContext& context) {
  return {.check =
              [&context] {
                Watchdog::Reset();
                if (!context.shutdown.stop_requested()) return;
                throw Error(kInterrupted, "the wait for Kafka was given up");
              },
          .on_trouble = std::bind_front(&StatusTracker::SetTrouble, &context.tracker,
                                        StatusTracker::Part::kSink)};
}

// What is found is stored before anything is made. Otherwise a crash could forget a gap, or the
// publication of a first start that was cut short could pass for an earlier stream's.
Checkpoint LoadCheckpoint(WorkerContext& context, const Source& source) {
  const Pipeline& pipeline = context.pipeline;
  Checkpoint stored = context.store.Load();
  if (!stored.progress) RefuseClaimedSlot(context.store, source.identity());
  if (!IsBlank(stored) || !NeedsWitness(pipeline)) return stored;
  db::Database database =
      db::Database::Open(pipeline.source, context.secrets, context.login_gate, context.shutdown);
  stored = context.store.Begin(InferCheckpoint(
      pipeline, context.secrets, database,
      context.options.to_stdout ? std::nullopt : std::optional(HooksUntilShutdown(context))));
  if (stored.last_gap) log::Warn("{}: {}", stored.last_gap->reason, stored.last_gap->message);
  return stored;
}

void OpenGap(WorkerContext& context, Checkpoint& checkpoint, const Error& gap) {
  checkpoint.last_gap = IncidentOf(gap, WallNow());
  checkpoint.gap_open = true;
  context.slot_renewed = false;
  StoreCheckpoint(context, checkpoint);
}

// A slot that is gone or ahead shows at every start, so it is not stored. The right server or the
// right checkpoint can then still mend it.
void RefuseLostSlot(WorkerContext& context, const Checkpoint& checkpoint, const Error& gap) {
  if (gap.cause() != db::kSlotLost || AcceptsGap(context.pipeline, checkpoint.progress)) return;
  context.tracker.NoteGap(IncidentOf(gap, WallNow()));
  throw Error(gap);
}

// Without a progress, a Reset that was carried out long ago would look new.
void RememberRequest(Checkpoint& checkpoint, const Progress& fresh) {
  if (checkpoint.lost && !checkpoint.progress) checkpoint.progress = fresh;
}

void RefuseOpenGap(const Pipeline& pipeline, const Checkpoint& checkpoint) {
  if (checkpoint.gap_open && !AcceptsGap(pipeline, checkpoint.progress)) {
    throw ErrorOfGap(*checkpoint.last_gap);
  }
}

// Only a Reset accepts another source, whatever onLoss says.
std::optional<Error> AdmitSource(const Pipeline& pipeline, const Checkpoint& checkpoint,
                                 const Source& source) {
  std::optional<Error> change = FindSourceChange(checkpoint.progress, source.identity());
  if (change && !WantsReset(pipeline, checkpoint.progress)) throw Error(*change);
  return change;
}

CopyPlan PlanCopies(WorkerContext& context, const Checkpoint& checkpoint,
                    const SourceIdentity& source, const CapturedTables& tables,
                    const snapshot::InUse& in_use) {
  using enum RequestSpec::Action;
  const Pipeline& pipeline = context.pipeline;
  const std::optional<Progress>& progress = checkpoint.progress;
  if (!progress) {
    CopyPlan plan = snapshot::FirstPlan(pipeline.snapshot, tables, in_use);
    // A manifest can still have the Resync of an earlier life, which Never would refuse.
    if (pipeline.request.action == kSnapshot || pipeline.snapshot.initial) {
      snapshot::ApplyRequest(plan, pipeline.request, tables, in_use);
    }
    return plan;
  }
  CopyPlan plan = progress->copies && progress->source == source
                      ? *progress->copies
                      : snapshot::AdoptTables(pipeline.snapshot, tables, in_use);
  if (progress->copies && progress->source != source) {
    plan.names = CarryNames(progress->copies->names, tables);
    for (const auto& [id, history] : plan.names) {
      if (history.admitted()) continue;
      plan.known.erase(id);
      plan.owed.erase(id);
    }
  }
  // The gap covers what the publication lacked, also if it was made anew.
  if (checkpoint.gap_open) plan.memberships.clear();
  if (const auto gap = snapshot::FollowTables(plan, pipeline.snapshot, tables)) {
    context.tracker.NoteMendedGap(*gap);
  }
  if (checkpoint.gap_open && pipeline.source.slot.on_loss == OnLoss::kResync) {
    snapshot::ApplyRequest(plan, {.action = kResync}, tables, in_use);
  }
  if (HasNewRequest(pipeline, progress))
    snapshot::ApplyRequest(plan, pipeline.request, tables, in_use);
  // So that this checkpoint wins over Kafka's record of the same position.
  if (HasNewRequest(pipeline, progress) || SharedPlan(plan) != progress->copies) ++plan.revision;
  return plan;
}

}  // namespace

std::optional<Error> FindGapAtStart(const Checkpoint& checkpoint, Source& source,
                                    StreamStart start) {
  const std::optional<Progress>& progress = checkpoint.progress;
  if (!progress && !checkpoint.lost) return std::nullopt;
  if (!progress) return Error(kCheckpointLost, "the checkpoint was deleted");
  if (auto rewind = source.FindRewind(*progress)) return rewind;
  if (start.position <= progress->position) return std::nullopt;
  return Error(db::kSlotLost, "the slot {} is at {}, but changes were delivered only up to {}",
               progress->source.slot, start.position.ToString(), progress->position.ToString());
}

CapturedTables Provision(WorkerContext& context, Source& source) {
  const Pipeline& pipeline = context.pipeline;
  Checkpoint seen = LoadCheckpoint(context, source);
  context.tracker.NoteStored(seen);
  std::optional<Error> gap = AdmitSource(pipeline, seen, source);
  const bool changed = gap.has_value();
  const std::optional<Error> loss = source.FindLoss(!changed && (seen.progress || seen.lost));
  if (!gap && seen.progress && !seen.gap_open) gap = source.FindRewind(*seen.progress);
  if (!gap) gap = loss;
  if (gap && !seen.gap_open) {
    if (seen.progress) RefuseLostSlot(context, seen, *gap);
    seen = context.store.TakeOver();
    RememberRequest(seen, FreshProgress(pipeline, source, Lsn()));
    OpenGap(context, seen, *gap);
  }
  RefuseOpenGap(pipeline, seen);
  if (loss || (seen.gap_open && NeedsNewSlot(seen.last_gap->reason) && !context.slot_renewed)) {
    source.DiscardSlot();
  }
  CapturedTables tables = source.SyncTables(changed ? Checkpoint() : seen);
  context.tracker.SetTableWarnings(tables.warnings);
  context.tracker.NoteColumnChanges(tables.column_changes);
  source.EnsureSlot();
  context.slot_renewed = seen.gap_open;
  return tables;
}

Checkpoint TakeOver(WorkerContext& context, Source& source, Sink& sink, StreamStart start,
                    const CapturedTables& tables, const snapshot::InUse& in_use) {
  const Pipeline& pipeline = context.pipeline;
  Checkpoint checkpoint = context.store.TakeOver();
  const std::optional<Progress> in_kafka = sink.Recover();
  const Progress fresh = FreshProgress(pipeline, source, start.position);
  // Generations count seconds, and a forgotten one may be of this very second.
  if (checkpoint.lost && !in_kafka) std::this_thread::sleep_for(1s);
  const std::uint32_t generation = NextGeneration(checkpoint.progress, in_kafka, WallNow());
  std::optional<Progress>& progress = checkpoint.progress;
  progress = LatestProgress(progress, in_kafka, fresh);

  std::optional<Error> gap = AdmitSource(pipeline, checkpoint, source);
  if (!checkpoint.gap_open) {
    if (!gap) gap = FindGapAtStart(checkpoint, source, start);
    if (gap) {
      RefuseLostSlot(context, checkpoint, *gap);
      RememberRequest(checkpoint, fresh);
      OpenGap(context, checkpoint, *gap);
    }
  }
  RefuseOpenGap(pipeline, checkpoint);

  const bool anew = !progress || checkpoint.gap_open;
  if (checkpoint.gap_open) {
    log::Warn("going on after a gap, which was: {}", ErrorOfGap(*checkpoint.last_gap).what());
  }
  const bool new_generation = anew || WantsReset(pipeline, progress);
  CopyPlan plan = PlanCopies(context, checkpoint, fresh.source, tables, in_use);
  if (anew) progress = fresh;
  if (new_generation) progress->generation = generation;
  if (!pipeline.request.id.empty()) progress->request_id = pipeline.request.id;
  progress->copies = SharedPlan(std::move(plan));
  progress->timeline = fresh.timeline;
  progress->owner = fresh.owner;
  checkpoint.lost = checkpoint.gap_open = false;
  RememberTables(checkpoint, tables);
  StoreCheckpoint(context, checkpoint);
  context.slot_renewed = false;
  return checkpoint;
}

void NoteIfGap(WorkerContext& context, const Error& error) {
  const bool needs_slot = NeedsNewSlot(error.cause().reason);
  if (!needs_slot && error.cause() != kSourceRewound) return;
  Checkpoint checkpoint = context.store.TakeOver();
  OpenGap(context, checkpoint, error);
  const bool can_mend = !needs_slot || context.pipeline.source.slot.manage;
  if (can_mend && AcceptsGap(context.pipeline, checkpoint.progress)) {
    throw Error(kReconnecting, "the stream has a gap: {}", error.cause().reason);
  }
}

}  // namespace vastcdc
