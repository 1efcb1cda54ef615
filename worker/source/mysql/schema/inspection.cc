#include "worker/source/mysql/schema/inspection.h"

#include "common/db/mysql/admin/preflight.h"
#include "common/db/mysql/causes.h"
#include "worker/source/mysql/schema/live_catalog.h"

namespace vastcdc::mysql {

InspectedTables InspectTables(const Database& database,
                              const std::map<TableId, TableName>& tables) {
  InspectedTables inspected;
  for (const auto& [id, name] : tables) {
    const LiveTable live = ReadTable(database, name);
    if (live.refusal) inspected[id] = {.schema = {name}, .refusal = Problem::Of(*live.refusal)};
    if (!live.spec) continue;
    InspectedTable& table = inspected[id] = {SchemaOf(name, id, *live.spec)};
    if (live.spec->cascades && !LogsCascades(*database.server))
      table.warning = CascadeProblem(name);
    try {
      database.session->Query(fmt::format("SELECT * FROM {} LIMIT 0", QuoteName(name)));
    } catch (const Error& error) {
      if (error.cause() != kPermissionDenied) throw;
      table.unreadable = Problem::Of(error);
    }
  }
  return inspected;
}

}  // namespace vastcdc::mysql
