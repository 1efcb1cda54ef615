#include "worker/source/postgres/schema/inspection.h"

#include "worker/source/postgres/decoding/relation.h"
#include "worker/source/postgres/schema/live_catalog.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {

InspectedTables InspectTables(db::Database database, const SourceSpec& source,
                              const std::set<TableId>& tables) {
  LiveCatalog catalog(database);
  catalog.Preload(tables);
  auto relations = ReadRelations(database, tables, source);
  InspectedTables inspected;
  for (const auto& [oid, access] : ReadAccess(database, tables)) {
    RelationMessage& relation = relations[oid].message;
    relation.oid = oid;
    relation.name = access.name;
    inspected[oid] = {MakeSchema(relation, catalog), access.refusal};
  }
  return inspected;
}

}  // namespace vastcdc::postgres
