#pragma once

#include <memory>

#include "common/spec/pipeline.h"
#include "worker/format/format.h"

namespace vastcdc {

// For kafka.canal.ddl and kafka.schemaChangeTopic. Null if neither is set. The pipeline must
// outlive it.
[[nodiscard]] std::unique_ptr<const SchemaChangeEncoder> MakeSchemaChangeEncoder(
    const Pipeline& pipeline);

}  // namespace vastcdc
