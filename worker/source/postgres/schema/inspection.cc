#include "worker/source/postgres/schema/inspection.h"

#include "worker/source/postgres/decoding/relation.h"
#include "worker/source/postgres/schema/live_catalog.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {

std::map<db::Oid, InspectedTable> InspectTables(db::Database& database, const SourceSpec& source,
                                                const std::set<db::Oid>& tables) {
  LiveCatalog catalog(database, std::make_shared<KeyMemory>());
  std::map<db::Oid, InspectedTable> inspected;
  for (const auto& [oid, access] : ReadAccess(database, tables)) {
    inspected[oid] = {MakeSchema(ReadLayout(database, oid, access, source).relation, catalog),
                      access.refusal};
  }
  return inspected;
}

}  // namespace vastcdc::postgres
