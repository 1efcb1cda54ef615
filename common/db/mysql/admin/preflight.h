#pragma once

#include <map>
#include <set>

#include "common/base/checklist.h"
#include "common/base/setup_script.h"
#include "common/db/mysql/client/server.h"
#include "common/state/schema.h"

// What a pipeline needs of a MySQL or MariaDB server.
namespace vastcdc::mysql {

// The server has no ids for tables. From here on, none passes for one that a stream has given out.
inline constexpr TableId kFirstMadeUpId = 1U << 30U;

// The tables that the account can see, without views.
[[nodiscard]] std::set<TableName> ListTables(Connection& session, const TableSelection& selection);

// The settings and rights without which changes would be lost, or could not be read.
void CheckServer(Checklist& list, const Database& database, const Pipeline& pipeline);
// Until the stream has `begun`, each pattern must match one of `tables`.
void CheckTables(Checklist& list, const Database& database, const Pipeline& pipeline,
                 const std::set<TableName>& tables, bool begun);
// Whether the binlog has the rows that a foreign key changes.
[[nodiscard]] bool LogsCascades(const Server& server);
[[nodiscard]] Problem CascadeProblem(const TableName& table);
[[nodiscard]] Problem UnreadableParentProblem(const TableName& parent);

// What to ask of the DBA. It connects to nothing.
[[nodiscard]] SetupScript WriteSetupScript(const Pipeline& pipeline);

}  // namespace vastcdc::mysql
