#include "worker/source/mysql/schema/inspection.h"

#include "common/db/mysql/admin/preflight.h"
#include "common/db/mysql/causes.h"
#include "worker/source/mysql/schema/live_catalog.h"

namespace vastcdc::mysql {
namespace {

std::optional<Problem> FindCascadeProblem(const Database& database, const TableName& name,
                                          const TableSpec& spec,
                                          std::map<TableName, LiveTable>& read) {
  for (const TableName& ancestor : ReadAncestors(database, spec, read)) {
    if (read.at(ancestor).refusal) return UnreadableParentProblem(ancestor);
  }
  return spec.foreign_keys.empty() ? std::nullopt : std::optional(CascadeProblem(name));
}

}  // namespace

InspectedTables InspectTables(const Database& database,
                              const std::map<TableId, TableName>& tables) {
  InspectedTables inspected;
  std::map<TableName, LiveTable> ancestors;
  for (const auto& [id, name] : tables) {
    const LiveTable live = ReadTable(database, name);
    if (live.refusal) inspected[id] = {.schema = {name}, .refusal = Problem::Of(*live.refusal)};
    if (!live.spec) continue;
    InspectedTable& table = inspected[id] = {SchemaOf(name, id, *live.spec)};
    if (!LogsCascades(*database.server)) {
      table.warning = FindCascadeProblem(database, name, *live.spec, ancestors);
    }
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
