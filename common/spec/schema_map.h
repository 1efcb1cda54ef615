#pragma once

#include "common/spec/pipeline.h"

// A source's `schemas` lets one manifest describe the same tables on two servers.
namespace vastcdc {

// Rewrites the pipeline's patterns into the names of its source. Once for a pipeline.
void ApplySchemaMap(Pipeline& pipeline);

// The name that the manifest has for one of the source's tables.
[[nodiscard]] TableName ManifestName(const SourceSpec& source, TableName table);

}  // namespace vastcdc
