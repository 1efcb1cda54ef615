#include "worker/source/postgres/schema/lapses.h"

#include <map>
#include <set>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

// SET UNLOGGED and SET LOGGED leave no other sign than any ALTER TABLE that rewrites a table.
// TRUNCATE and VACUUM FULL keep the table of its large values.
bool WasRewritten(const TableTrace& former, const Sighting& seen) {
  const TableTrace& now = seen.table.trace;
  if (now.file == former.file) return false;
  return former.toast != 0 ? now.toast != former.toast : !seen.looks_truncated;
}

bool HasLapsed(const NamedTable& entry, const Sighting& seen, const LapseRules& rules) {
  if (entry.until) return true;  // It has been out of the roster.
  const TableTrace& former = entry.trace;
  const bool new_file = seen.table.trace.file != former.file;
  return (rules.hides_truncate && new_file) ||
         (rules.can_be_unlogged && WasRewritten(former, seen));
}

// Whether some of a partition's rows may have come as no table's, or as another's.
bool HasJoined(const NamedTable& partition, const NamedTable* former, const NamedTable* namesake) {
  return partition.trace.attached_by != (former != nullptr ? former->trace.attached_by : 0) ||
         (namesake != nullptr && namesake->id != partition.id);
}

// It depends on no position, so a worker that repeats a look after a crash gets the same.
void AddLapse(TableTrace& root, const NamedTable& cause) {
  const std::string digest =
      Sha256Hex(fmt::format("{} {} {}", root.lapses, cause.own_id(), cause.trace.file));
  root.lapses = ParseInteger<std::uint32_t>(digest.substr(0, 8), 16).value();
}

}  // namespace

std::vector<NamedTable> FindLapses(const Roster& before, std::vector<Sighting> today,
                                   const LapseRules& rules) {
  std::map<std::pair<TableId, TableId>, const NamedTable*> latest;
  for (const NamedTable& entry : before.entries()) latest[{entry.id, entry.own_id()}] = &entry;
  std::map<TableId, TableTrace*> roots;  // Those that were captured before.
  std::set<TableId> joined;
  for (Sighting& seen : today) {
    NamedTable& table = seen.table;
    const auto found = latest.find({table.id, table.own_id()});
    const NamedTable* former = found == latest.end() ? nullptr : found->second;
    if (former != nullptr && former->root && former->until) former = nullptr;
    bool lapsed = former != nullptr && HasLapsed(*former, seen, rules);
    if (former != nullptr) {
      table.trace.lapses = former->trace.lapses;
      if (!table.root) roots[table.id] = &table.trace;
    }
    if (table.root && (joined.contains(seen.parent) ||
                       HasJoined(table, former, before.Find(table.name, rules.read_by)))) {
      joined.insert(table.partition);
      table.since = rules.read_by;
      lapsed = lapsed || (roots.contains(table.id) && rules.may_have_rows(table.partition));
    }
    if (lapsed && roots.contains(table.id)) AddLapse(*roots.at(table.id), table);
  }
  std::vector<NamedTable> entries;
  entries.reserve(today.size());
  for (Sighting& seen : today) entries.push_back(std::move(seen.table));
  return entries;
}

}  // namespace vastcdc::postgres
