#pragma once

#include <vector>

#include "common/spec/schema_check.h"
#include "common/spec/table_rule.h"

namespace vastcdc {

// Reads tables.rules, which has passed ApplySchema, and adds to `problems`.
[[nodiscard]] std::vector<TableRule> ReadRules(const nlohmann::json& rules, bool has_mask_key,
                                               std::vector<FieldProblem>& problems);

// For a `where` at `path`.
[[nodiscard]] Where ReadWhere(const nlohmann::json& items, const std::string& path,
                              std::vector<FieldProblem>& problems);
// A pattern that does not parse adds a problem at `path`.
[[nodiscard]] TablePattern ReadPattern(const nlohmann::json& text, const std::string& path,
                                       std::vector<FieldProblem>& problems);

[[nodiscard]] TableRule::Operations ReadOperations(const nlohmann::json& names);

}  // namespace vastcdc
