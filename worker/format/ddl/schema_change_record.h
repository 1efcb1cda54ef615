#pragma once

#include <span>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/format/format.h"

namespace vastcdc::ddl {

struct SchemaChangeRecord {
  std::string key;
  std::string value;
};

// As Debezium's MySQL connector writes it, in JSON without schemas.
[[nodiscard]] SchemaChangeRecord RecordOf(const SchemaChange& change,
                                          std::span<const DdlStatement> statements,
                                          const ChangeContext& context, const Pipeline& pipeline);

}  // namespace vastcdc::ddl
