#pragma once

#include <memory>

#include "common/db/postgres/client/database.h"
#include "common/spec/pipeline.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// PostgreSQL, openGauss or VastBase. Throws if the server cannot stream. The pipeline must outlive
// the source and its streams.
[[nodiscard]] std::unique_ptr<Source> OpenSource(const Pipeline& pipeline, db::Database database);

}  // namespace vastcdc::postgres
