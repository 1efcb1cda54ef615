#pragma once

#include <optional>

#include "common/spec/pipeline.h"
#include "common/state/checkpoint.h"
#include "worker/source/source.h"

// Where a stream goes on, and whether anything is missing before that point. No I/O.
namespace vastcdc {

// Whether the manifest has a request that has not been carried out.
[[nodiscard]] bool HasNewRequest(const Pipeline& pipeline, const std::optional<Progress>& progress);
[[nodiscard]] bool WantsReset(const Pipeline& pipeline, const std::optional<Progress>& progress);
[[nodiscard]] bool AcceptsGap(const Pipeline& pipeline, const std::optional<Progress>& progress);

[[nodiscard]] std::optional<Error> FindSourceChange(const std::optional<Progress>& progress,
                                                    const SourceIdentity& source);

// The later of the checkpoint's progress and Kafka's, unless Kafka's belongs to another stream.
// `fresh` is how a stream would begin at the slot.
[[nodiscard]] std::optional<Progress> LatestProgress(const std::optional<Progress>& stored,
                                                     const std::optional<Progress>& in_kafka,
                                                     const Progress& fresh);

// Above every generation that is known. Taken from the clock, it is also above the forgotten ones.
[[nodiscard]] std::uint32_t NextGeneration(const std::optional<Progress>& stored,
                                           const std::optional<Progress>& in_kafka, WallTime now);

// Puts into the checkpoint what the next start must know of the tables.
void RememberTables(Checkpoint& checkpoint, const CapturedTables& tables);

// Whether the error says that the slot cannot be read on.
[[nodiscard]] bool NeedsNewSlot(std::string_view reason);
// The error that an open gap stands for.
[[nodiscard]] Error ErrorOfGap(const Incident& gap);

// Passes over what a lagging slot sends again, and checks that it is the history that we know.
class Replay {
 public:
  Replay(const Progress& delivered, StreamStart start);

  // False for an event that has been delivered. Throws SourceRewound.
  [[nodiscard]] bool IsNew(const SourceEvent& event);
  // Whether the stream has reached what was delivered. Until then the slot must stay where it is.
  [[nodiscard]] bool over() const { return over_; }

 private:
  Lsn delivered_;
  std::optional<Commit> awaited_;
  std::optional<Lsn> quiet_since_;  // From here to `delivered_`, nothing committed the first time.
  bool over_;
};

}  // namespace vastcdc
