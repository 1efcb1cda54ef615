#include "worker/source/postgres/schema/joined_partitions.h"

#include <map>
#include <set>

namespace vastcdc::postgres {

std::vector<TableVersion> MarkJoinedPartitions(const TableVersions& before,
                                               std::vector<CatalogRow> today, Lsn read_by) {
  std::map<std::pair<TableId, TableId>, std::uint32_t> attached_by;
  for (const TableVersion& entry : before.entries()) {
    attached_by[{entry.id, entry.own_id()}] = entry.until ? 0 : entry.attached_by;
  }
  std::set<TableId> joined;
  std::vector<TableVersion> entries;
  entries.reserve(today.size());
  for (CatalogRow& seen : today) {
    TableVersion& table = entries.emplace_back(std::move(seen.table));
    if (!table.root) continue;
    const TableVersion* namesake = before.Find(table.name, read_by);
    if (joined.contains(seen.parent) ||
        table.attached_by != attached_by[{table.id, table.partition}] ||
        (namesake != nullptr && namesake->id != table.id)) {
      joined.insert(table.partition);
      table.since = read_by;
    }
  }
  return entries;
}

}  // namespace vastcdc::postgres
