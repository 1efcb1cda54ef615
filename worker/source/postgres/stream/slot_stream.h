#pragma once

#include <memory>

#include "common/db/postgres/client/database.h"
#include "common/spec/pipeline.h"
#include "worker/source/postgres/decoding/roster.h"
#include "worker/source/postgres/schema/key_memory.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// Wins the slot and starts the reader thread. The pipeline must outlive the stream.
[[nodiscard]] std::unique_ptr<ChangeStream> StartSlotStream(
    const Pipeline& pipeline, db::Database database, std::shared_ptr<const KeyMemory> keys,
    std::shared_ptr<const SharedRoster> roster, const StreamOptions& options);

}  // namespace vastcdc::postgres
