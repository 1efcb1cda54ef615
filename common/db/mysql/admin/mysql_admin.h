#pragma once

#include <memory>

#include "common/db/mysql/client/server.h"
#include "common/db/source_admin.h"

namespace vastcdc::mysql {

// The server keeps nothing for a pipeline, so there is nothing to make or to drop. The pipeline
// must outlive it.
[[nodiscard]] std::unique_ptr<db::SourceAdmin> OpenAdmin(const Pipeline& pipeline,
                                                         Database database);

}  // namespace vastcdc::mysql
