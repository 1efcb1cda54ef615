#pragma once

#include <optional>

#include "worker/source/source.h"

namespace vastcdc {

// After a restart the source sends again what it was not told is delivered. This skips those
// batches, and checks that they are the history that was delivered.
class Replay {
 public:
  Replay(const Progress& delivered, const StreamStart& start);

  // False for a batch that has been delivered. Throws SourceRewound.
  [[nodiscard]] bool IsNew(const Batch& batch);
  // Whether the stream has reached what was delivered. Until then the source must keep its log.
  [[nodiscard]] bool over() const { return over_; }

 private:
  Offset delivered_;
  std::optional<Commit> awaited_;
  // From here to `delivered_`, nothing committed the first time.
  std::optional<Offset> quiet_since_;
  bool over_;
};

}  // namespace vastcdc
