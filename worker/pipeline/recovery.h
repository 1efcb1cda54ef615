#pragma once

#include <optional>

#include "common/spec/pipeline.h"
#include "common/state/checkpoint.h"

// Decides where a stream goes on after a start, and whether anything is missing before that point.
// No I/O.
//
// Why it is right. Three parties know how far the stream came, and they learn it in a fixed order:
// the sink, then the checkpoint, then the source. So the later of the sink's progress and the
// checkpoint's is what consumers have, and the source's log must begin at or before it. If the log
// is this stream's, contains that progress and reaches back to it, resuming there loses nothing.
// Anything else is a gap, and only the manifest can accept a gap.
//
// Some gaps can be seen only for a while: a server that was rewound writes past the old offset
// again. So a gap is stored as open before anything is done about it, and stays open until a
// checkpoint is stored that starts anew. A crash in between finds the open gap and decides the
// same. A stream that starts anew takes a generation above all earlier ones, so its positions sort
// after theirs whatever the offsets are.
//
// A worker decides twice. Before it has the source's lock, it learns whether it may provision.
// With the lock, and with earlier workers fenced, nothing moves any more, and the decision is
// final.
namespace vastcdc {

// What the source says, by the time of the decision.
struct SourceFacts {
  SourceIdentity identity;
  std::uint32_t timeline = 0;
  std::optional<Error> log_problem;  // From Source::CheckLog.
  std::optional<Error> rewind;       // From Source::CheckResume, of the LatestProgress.
  std::optional<Offset> earliest;    // Where a stream would begin. Unknown before the lock.
  bool seeks = false;                // As in StreamStart.
};

struct RecoveryInput {
  Checkpoint checkpoint;
  std::optional<Progress> in_sink;
  SourceFacts source;
  WallTime now;
  // The open gap has its new log. Making yet another would widen the gap.
  bool log_renewed = false;
};

struct Decision {
  enum class Action { kResume, kStartAnew, kStop };

  Action action = Action::kResume;
  // With kStop, the reason. With kStartAnew, the gap that is accepted; none for a first start.
  std::optional<Error> error;
  // Set for a gap that the checkpoint does not show yet. Store it first, whatever the action.
  std::optional<Checkpoint> with_gap;
  // A gap that shows at every start is only reported. The right server or checkpoint can then still
  // close it.
  bool reports_gap = false;
  bool renew_log = false;
  // Unless it stops: how far the stream had come, if it had begun, and where it goes on. `next` has
  // the tables of `latest`.
  std::optional<Progress> latest;
  Progress next;
  // Generations count seconds, and a forgotten one may be of this very second. Nothing may be sent
  // before this time.
  WallTime not_before;
};

[[nodiscard]] Decision Decide(const Pipeline& pipeline, const RecoveryInput& input);

// The later of the checkpoint's progress and the sink's, unless the sink's belongs to another
// stream. `owner` is the pipeline's uid.
[[nodiscard]] std::optional<Progress> LatestProgress(const std::optional<Progress>& stored,
                                                     const std::optional<Progress>& in_sink,
                                                     const SourceFacts& source,
                                                     const std::string& owner);

// Whether the manifest has a request that has not been carried out.
[[nodiscard]] bool HasNewRequest(const Pipeline& pipeline, const std::optional<Progress>& progress);
// These two are for a gap with that reason.
[[nodiscard]] OnLoss PolicyFor(const Pipeline& pipeline, std::string_view reason);
[[nodiscard]] bool AcceptsGap(const Pipeline& pipeline, const std::optional<Progress>& progress,
                              std::string_view reason);

[[nodiscard]] std::optional<Error> FindSourceChange(const std::optional<Progress>& progress,
                                                    const SourceIdentity& source);
// Whether an error with this reason says that the log cannot be read on.
[[nodiscard]] bool NeedsNewLog(std::string_view reason);
// The error that a stored gap stands for.
[[nodiscard]] Error ErrorOfGap(const Incident& gap);

}  // namespace vastcdc
