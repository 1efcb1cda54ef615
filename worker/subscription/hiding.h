#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/checklist.h"
#include "common/spec/table_rule.h"
#include "common/state/tracked_tables.h"
#include "worker/model/captured_tables.h"

// Which tables the rules that hide columns or rows concern, whatever is renamed or copied. No I/O.
namespace vastcdc {

using NameHistories = std::map<TableId, NameHistory>;

// The rules that hide columns or rows of the table: that of `name` and those of its other names.
[[nodiscard]] std::vector<const TableRule*> HidingRules(const std::vector<TableRule>& rules,
                                                        const TableName& name,
                                                        const NameHistory* history);

// For a table that nobody asked for, which may be a copy of one with hidden columns: one of
// `columns` whose name a rule hides, unless the table has a rule of its own. Or else a column that
// its own rule hides and it lacks.
[[nodiscard]] std::optional<std::string> FindHiddenName(const std::vector<TableRule>& rules,
                                                        const NameHistories& histories,
                                                        const TableName& table,
                                                        std::span<const std::string> columns);

// Takes in today's names, and admits or leaves out the tables that came later. No change up to
// `delivered` will be sent again. The history of a dropped table stays while it has a definition.
void FollowNames(NameHistories& histories, const std::vector<TableRule>& rules,
                 const CapturedTables& captured, const Offset& delivered,
                 const TableDefinitions& definitions = {},
                 const std::vector<TableRule>& top_rules = {});
// Adds the names that only the top level has seen to a subscription's histories, since the top
// level's rules hold in it by those too.
void InheritNames(NameHistories& histories, const NameHistories& top,
                  const CapturedTables& captured);

// The histories for another server, whose tables and columns have the same names but other numbers.
[[nodiscard]] NameHistories CarryNames(const NameHistories& former, const CapturedTables& captured);

[[nodiscard]] Problem LeftOutProblem(const TableName& table, const std::string& column);

}  // namespace vastcdc
