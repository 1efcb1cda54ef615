#pragma once

#include <memory>

#include "worker/source/mysql/shared_state.h"
#include "worker/source/snapshot_reader.h"

namespace vastcdc::mysql {

// It takes no lock that a writer waits for.
[[nodiscard]] std::unique_ptr<SnapshotReader> MakeSnapshotReader(
    std::shared_ptr<const Server> server, std::shared_ptr<SharedState> shared, WaitContext wait);

}  // namespace vastcdc::mysql
