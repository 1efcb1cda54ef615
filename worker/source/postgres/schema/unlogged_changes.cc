#include "worker/source/postgres/schema/unlogged_changes.h"

#include <map>
#include <set>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

// SET UNLOGGED and SET LOGGED leave no other sign than any ALTER TABLE that rewrites a table.
// TRUNCATE and VACUUM FULL keep the table of its large values.
bool WasRewritten(const StorageInfo& former, const CatalogRow& seen) {
  const StorageInfo& now = seen.table.storage;
  if (now.file == former.file) return false;
  return former.toast != 0 ? now.toast != former.toast : !seen.looks_truncated;
}

bool HasUnloggedChange(const TableVersion& entry, const CatalogRow& seen,
                       const UnloggedChangeRules& rules) {
  if (entry.until) return true;  // For a while it was not captured.
  const StorageInfo& former = entry.storage;
  const bool new_file = seen.table.storage.file != former.file;
  return (rules.hides_truncate && new_file) ||
         (rules.can_be_unlogged && WasRewritten(former, seen));
}

// Whether some of a partition's rows may have come as no table's, or as another's.
bool HasJoined(const TableVersion& partition, const TableVersion* former,
               const TableVersion* namesake) {
  return partition.storage.attached_by != (former != nullptr ? former->storage.attached_by : 0) ||
         (namesake != nullptr && namesake->id != partition.id);
}

// It depends on no position, so a worker that repeats a poll after a crash gets the same.
void NoteUnloggedChange(StorageInfo& root, const TableVersion& cause) {
  const std::string digest =
      Sha256Hex(fmt::format("{} {} {}", root.unlogged_changes, cause.own_id(), cause.storage.file));
  root.unlogged_changes = ParseInteger<std::uint32_t>(digest.substr(0, 8), 16).value();
}

}  // namespace

std::vector<TableVersion> FindUnloggedChanges(const TableVersions& before,
                                              std::vector<CatalogRow> today,
                                              const UnloggedChangeRules& rules) {
  std::map<std::pair<TableId, TableId>, const TableVersion*> latest;
  for (const TableVersion& entry : before.entries()) latest[{entry.id, entry.own_id()}] = &entry;
  std::map<TableId, StorageInfo*> roots;  // Those that were captured before.
  std::set<TableId> joined;
  for (CatalogRow& seen : today) {
    TableVersion& table = seen.table;
    const auto found = latest.find({table.id, table.own_id()});
    const TableVersion* former = found == latest.end() ? nullptr : found->second;
    if (former != nullptr && former->root && former->until) former = nullptr;
    bool missed = former != nullptr && HasUnloggedChange(*former, seen, rules);
    if (former != nullptr) {
      table.storage.unlogged_changes = former->storage.unlogged_changes;
      if (!table.root) roots[table.id] = &table.storage;
    }
    if (table.root && (joined.contains(seen.parent) ||
                       HasJoined(table, former, before.Find(table.name, rules.read_by)))) {
      joined.insert(table.partition);
      table.since = rules.read_by;
      missed = missed || (roots.contains(table.id) && rules.may_have_rows(table.partition));
    }
    if (missed && roots.contains(table.id)) NoteUnloggedChange(*roots.at(table.id), table);
  }
  std::vector<TableVersion> entries;
  entries.reserve(today.size());
  for (CatalogRow& seen : today) entries.push_back(std::move(seen.table));
  return entries;
}

}  // namespace vastcdc::postgres
