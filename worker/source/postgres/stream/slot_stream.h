#pragma once

#include <memory>
#include <set>

#include "common/db/postgres/client/database.h"
#include "common/spec/pipeline.h"
#include "worker/source/postgres/schema/schema_history.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// What a stream has from its source.
struct StreamParts {
  std::shared_ptr<const SharedSchemas> schemas;
  std::shared_ptr<SourceStateCache> states;
  std::set<TableId> overlooked;  // The server may leave out their changes, or misread them.
};

// Wins the slot and starts the reader thread. The pipeline must outlive the stream.
[[nodiscard]] std::unique_ptr<ChangeStream> StartSlotStream(const Pipeline& pipeline,
                                                            db::Database database,
                                                            StreamParts parts,
                                                            const StreamOptions& options);

}  // namespace vastcdc::postgres
