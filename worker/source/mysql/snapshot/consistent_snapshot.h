#pragma once

#include <optional>

#include "worker/source/mysql/stream/file_starts.h"

namespace vastcdc::mysql {

// What a snapshot sees, in sequences: all that committed up to the first, and nothing past the
// second. They are equal where the server tells the snapshot's place.
struct SnapshotBounds {
  std::uint64_t sees_until = 0;
  std::uint64_t unsure_until = 0;
};

// Begins a transaction that sees all that is in the binlog now. The server sends a commit to its
// replicas before it makes it visible, so that can take a while. Nothing if it takes seconds.
[[nodiscard]] std::optional<SnapshotBounds> BeginSnapshot(Connection& session, const Server& server,
                                                          FileStarts& starts,
                                                          const WaitContext& wait);

}  // namespace vastcdc::mysql
