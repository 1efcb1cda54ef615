#include "worker/source/postgres/schema/table_definitions.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/source/postgres/decoding/relation.h"
#include "worker/source/postgres/schema/live_catalog.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {
namespace {

// Those that another database could have too: on plain columns, and of all rows. The columns of
// INCLUDE count too, since an index is named after them, and one may be hidden.
void ReadIndexes(db::Database& database, const std::set<TableId>& tables,
                 std::map<TableId, TableDefinition>& definitions) {
  for (const db::Row& row : database.Query(R"(
      SELECT i.indrelid, x.relname, array_to_string(i.indkey::int2[], ' ')
        FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
       WHERE i.indrelid = ANY ($1::oid[]) AND NOT i.indisprimary AND i.indisvalid
         AND i.indexprs IS NULL AND i.indpred IS NULL AND m.amname IN ('btree', 'ubtree', 'hash'))",
                                           {db::OidArray(tables)})) {
    const auto table = definitions.find(db::ParseOid(row.at(0)));
    if (table == definitions.end()) continue;
    TableIndex& index = table->second.indexes.emplace_back(TableIndex{row.at(1)});
    for (const std::string_view number : Split(row.at(2), ' ')) {
      // A global index of openGauss's also has the partition's id.
      const std::int32_t column = ParseInteger<std::int32_t>(number).value_or(0);
      if (column > 0) index.columns.push_back(column);
    }
  }
  for (auto& [id, table] : definitions) std::ranges::sort(table.indexes, {}, &TableIndex::name);
}

}  // namespace

std::map<TableId, TableDefinition> ReadDefinitions(db::Database& database,
                                                   const std::set<TableId>& tables,
                                                   const SourceSpec& source) {
  LiveCatalog catalog(database);
  catalog.Preload(tables);
  std::map<TableId, TableDefinition> definitions;
  for (const auto& [id, relation] : ReadRelations(database, tables, source)) {
    TableSchema schema = MakeSchema(relation.message, catalog);
    for (std::size_t i = 0; i < schema.columns.size(); ++i) {
      schema.columns[i].number = relation.numbers[i];
    }
    definitions[id].schema = std::make_shared<const TableSchema>(std::move(schema));
  }
  ReadIndexes(database, tables, definitions);
  return definitions;
}

}  // namespace vastcdc::postgres
