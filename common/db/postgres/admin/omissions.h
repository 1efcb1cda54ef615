#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/db/postgres/admin/publication.h"
#include "common/spec/table_rule.h"

// Warnings of what a SELECT from a captured table shows, and its topic will not. All is pure.
namespace vastcdc::db {

// Columns that a rule leaves out anyway are not named.
[[nodiscard]] std::optional<std::string> FindUnsentColumns(const std::vector<TableRule>& rules,
                                                           const TableFacts& table,
                                                           const PublicationFacts& publication);

// If `table` inherits from a captured one, and the patterns neither include nor exclude it.
[[nodiscard]] std::optional<std::string> FindUnsentChild(const TableSelection& selection,
                                                         const TableFacts& table,
                                                         const TableTree& tree,
                                                         const std::set<Oid>& captured);

}  // namespace vastcdc::db
