#pragma once

#include <optional>

#include "worker/source/mysql/shared_state.h"

// Where the server's catalog of today meets the stream's.
namespace vastcdc::mysql {

// Brings a stored catalog in line with the manifest. `before` is the selection that it was made
// under, if that is known. A table that is newly asked for gets today's definition, as not known.
void ApplySelection(Catalog& catalog, const Database& database, const Pipeline& pipeline,
                    const std::optional<TableSelection>& before);

// Today's tables. Those that `earlier` has under their names keep their ids.
[[nodiscard]] Catalog LoadCatalog(const Catalog& earlier, const Database& database,
                                  const Pipeline& pipeline,
                                  const std::optional<TableSelection>& before);

// Reads the definitions that the stream doubts or lacks, and answers it.
void AnswerDoubts(SharedState& shared, const Database& database, const TablesSpec& tables);

}  // namespace vastcdc::mysql
