#include "worker/pipeline/resume.h"

#include <algorithm>
#include <tuple>

#include "common/db/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/source/causes.h"

namespace vastcdc {
namespace {

std::string DescribeSource(const SourceIdentity& source) {
  return fmt::format("system {} (database {}, slot {})", source.system_id, source.database,
                     source.slot);
}

}  // namespace

bool HasNewRequest(const Pipeline& pipeline, const std::optional<Progress>& progress) {
  return !pipeline.request.id.empty() && (!progress || progress->request_id != pipeline.request.id);
}

bool WantsReset(const Pipeline& pipeline, const std::optional<Progress>& progress) {
  return pipeline.request.action == RequestSpec::Action::kReset &&
         HasNewRequest(pipeline, progress);
}

bool AcceptsGap(const Pipeline& pipeline, const std::optional<Progress>& progress) {
  return pipeline.source.slot.on_loss != OnLoss::kStop ||
         (HasNewRequest(pipeline, progress) && pipeline.request.tables.empty());
}

std::optional<Error> FindSourceChange(const std::optional<Progress>& progress,
                                      const SourceIdentity& source) {
  if (!progress || progress->source == source) return std::nullopt;
  return Error(kSourceChanged, "the stream began on {}, and this is {}",
               DescribeSource(progress->source), DescribeSource(source));
}

std::optional<Progress> LatestProgress(const std::optional<Progress>& stored,
                                       const std::optional<Progress>& in_kafka,
                                       const Progress& fresh) {
  if (!in_kafka || in_kafka->source != fresh.source) return stored;
  if (!stored) {
    // A namesake that was deleted took its slot along, so the slot here is a younger one.
    const bool namesake = in_kafka->owner != fresh.owner && fresh.position > in_kafka->position;
    return namesake ? std::nullopt : in_kafka;
  }
  const auto order = [](const Progress& progress) {
    return std::tuple(progress.generation, progress.position,
                      progress.copies ? progress.copies->revision : 0);
  };
  return order(*in_kafka) > order(*stored) ? in_kafka : stored;
}

std::uint32_t NextGeneration(const std::optional<Progress>& stored,
                             const std::optional<Progress>& in_kafka, WallTime now) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  return std::max({static_cast<std::uint32_t>(seconds), stored ? stored->generation + 1 : 1,
                   in_kafka ? in_kafka->generation + 1 : 1});
}

void RememberTables(Checkpoint& checkpoint, const CapturedTables& tables) {
  checkpoint.selection = tables.selection;
  checkpoint.keys = tables.keys;
  checkpoint.column_digests = tables.column_digests;
  checkpoint.roster = tables.roster;
  checkpoint.types = tables.types;
  checkpoint.safe_restarts = tables.safe_restarts;
}

bool NeedsNewSlot(std::string_view reason) {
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

Replay::Replay(const Progress& delivered, StreamStart start)
    : delivered_(delivered.position), over_(start.position >= delivered.position) {
  const std::optional<Commit>& last = delivered.last_commit;
  if (last) quiet_since_ = last->end;
  if (last && start.exact && start.position < last->end) awaited_ = last;
}

bool Replay::IsNew(const SourceEvent& event) {
  if (awaited_ && event.position >= awaited_->end) {
    if (event.commit != awaited_) {
      throw Error(kSourceRewound, "transaction {} was delivered at {}, where the server now has {}",
                  awaited_->xid, awaited_->end.ToString(),
                  event.position == awaited_->end && event.commit ? "another" : "none");
    }
    awaited_.reset();
  }
  if (event.commit && quiet_since_ && event.position > *quiet_since_ &&
      event.position <= delivered_) {
    throw Error(kSourceRewound,
                "the server now has transaction {} at {}, where the stream had none",
                event.commit->xid, event.position.ToString());
  }
  over_ = over_ || event.position >= delivered_;
  return event.position > delivered_;
}

}  // namespace vastcdc
