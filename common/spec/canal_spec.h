#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/spec/schema_check.h"

namespace vastcdc {

struct CanalRules;

// kafka.canal
struct CanalSpec {
  bool flat = true;
  std::size_t rows_per_message = 1;
  bool truncate = true;
  bool ddl = false;
  bool keyed = true;
  std::optional<int> partition;  // Set if all records go to one.
  int partitions_num = 1;
  bool database_hash = true;
  bool keep_topic_dots = false;
  std::map<std::string, std::string> databases;
  std::shared_ptr<const CanalRules> rules;  // May be null; read it through canal_rules.h.
};

struct Pipeline;

// Reads kafka.canal, which has passed ApplySchema, for a pipeline that has its tables and the rest
// of its Kafka settings. Adds to `problems`.
[[nodiscard]] CanalSpec ReadCanalSpec(const nlohmann::json& canal, const Pipeline& pipeline,
                                      std::vector<FieldProblem>& problems);

}  // namespace vastcdc
