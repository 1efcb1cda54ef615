#include "common/db/postgres/admin/publication_rules.h"

#include <algorithm>

namespace vastcdc::db {
namespace {

const PublicationEntry& EntryOf(const PublicationFacts& publication, const TableFacts& table) {
  static const PublicationEntry whole_table;
  const auto found = publication.entries.find(table.oid);
  return found == publication.entries.end() ? whole_table : found->second;
}

bool IsSent(const ColumnFacts& column, const PublicationFacts& publication,
            const PublicationEntry& entry) {
  if (!entry.column_list.empty()) return entry.column_list.contains(column.name);
  return column.kind == ColumnFacts::Kind::kOrdinary ||
         (column.kind == ColumnFacts::Kind::kStored && publication.generated_columns);
}

}  // namespace

std::string WhyWritesFail(const PublicationFacts& publication, const TableFacts& table,
                          const TableTree& tree, bool full, bool checks_generated) {
  if (table.partitioned) return "";  // Only its partitions are asked.
  if (!full && !table.key_identity) return "needs a replica identity";
  const TableFacts* top = publication.via_root ? publication.Top(table, tree) : nullptr;
  const PublicationEntry& entry = EntryOf(publication, top != nullptr ? *top : table);
  // Even one that names every column.
  if (full && !entry.column_list.empty()) return "has a column list";
  for (const ColumnFacts& column : table.columns) {
    if (!full && !column.in_identity_index) {
      if (!entry.filter_columns.contains(column.name)) continue;
      return fmt::format("filters rows by {}, which is not in the replica identity", column.name);
    }
    if (IsSent(column, publication, entry)) continue;
    if (!entry.column_list.empty()) return "has a column list without " + column.name;
    if (!checks_generated) continue;
    return column.kind == ColumnFacts::Kind::kVirtual
               ? "cannot send the virtual generated column " + column.name
               : "lacks publish_generated_columns = stored for the column " + column.name;
  }
  return "";
}

std::vector<const ColumnFacts*> UnsentColumns(const PublicationFacts& publication,
                                              const TableFacts& table) {
  std::vector<const ColumnFacts*> unsent;
  for (const ColumnFacts& column : table.columns) {
    if (!IsSent(column, publication, EntryOf(publication, table))) unsent.push_back(&column);
  }
  return unsent;
}

}  // namespace vastcdc::db
