#include "worker/source/postgres/schema/roster_keeper.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/postgres/admin/plugin.h"
#include "common/db/postgres/admin/slot.h"
#include "worker/source/postgres/decoding/xid.h"
#include "worker/source/postgres/schema/lapses.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {
namespace {

// Half of a ConfigMap. The rest of the checkpoint also grows with the number of tables.
constexpr std::size_t kRosterBudget = 512 << 10;

std::map<db::Oid, std::map<std::string, TypeModifier>> ReadModifiers(
    db::Database& database, const std::set<db::Oid>& tables) {
  std::map<db::Oid, std::map<std::string, TypeModifier>> modifiers;
  for (const db::Row& row : database.Query(R"(
      SELECT attrelid, attname, atttypid, atttypmod FROM pg_attribute
       WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped AND atttypmod <> -1)",
                                           {db::OidArray(tables)})) {
    modifiers[db::ParseOid(row.at(0))][row.at(1)] = {
        db::ParseOid(row.at(2)), ParseInteger<std::int32_t>(row.at(3)).value_or(-1)};
  }
  return modifiers;
}

// Of the tables and of all partitions, each as if it were captured by itself.
std::map<TableName, Sighting> ReadStorage(db::Database& database, const std::set<db::Oid>& tables) {
  const db::Server& server = database.server();
  // TRUNCATE numbers an index's new file right after the table's. A rewrite first makes a table and
  // its types, which take numbers in between.
  const std::string sql = fmt::format(R"(
      SELECT c.oid, n.nspname, c.relname, c.relfilenode, c.reltoastrelid, coalesce({0}, 0), {1},
             (SELECT count(*) FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
               WHERE i.indrelid = c.oid AND x.relfilenode::bigint = c.relfilenode::bigint + 1)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.oid = ANY ($1::oid[]) OR (c.relkind IN ('r', 'p') AND {0} <> 0))",
                                      db::ParentExpression(server), AttachedByExpression(server));
  std::map<db::Oid, db::Oid> digests;
  if (server.is_gauss()) digests = db::ReadFileDigests(database, tables);
  std::map<TableName, Sighting> storage;
  for (const db::Row& row : database.Query(sql, {db::OidArray(tables)})) {
    const db::Oid oid = db::ParseOid(row.at(0));
    const TableName name{row.at(1), row.at(2)};
    const TableTrace trace{.file = server.is_gauss() ? digests[oid] : db::ParseOid(row.at(3)),
                           .toast = db::ParseOid(row.at(4)),
                           .attached_by = LowBitsOf(row.at(6))};
    storage[name] = {.table = {.name = name, .id = oid, .trace = trace},
                     .parent = db::ParseOid(row.at(5)),
                     .looks_truncated = row.at(7) != "0"};
  }
  return storage;
}

std::vector<Sighting> ReadSightings(db::Database& database, const db::Published& published) {
  std::set<db::Oid> oids;
  for (const auto& [oid, name] : published.tables) oids.insert(oid);
  auto modifiers = ReadModifiers(database, oids);
  std::map<TableName, Sighting> storage = ReadStorage(database, oids);
  std::map<db::Oid, Sighting> by_oid;
  for (const auto& [name, seen] : storage) by_oid[seen.table.id] = seen;
  std::vector<Sighting> sightings;
  for (const auto& [oid, name] : published.tables) {
    NamedTable& root = sightings.emplace_back(by_oid[oid]).table;
    root = {.name = name, .id = oid, .modifiers = std::move(modifiers[oid]), .trace = root.trace};
    for (const TableName& partition : published.partitions.at(oid)) {
      if (!storage.contains(partition)) continue;  // It has just gone.
      NamedTable& part = sightings.emplace_back(storage.at(partition)).table;
      part.partition = std::exchange(part.id, oid);
      part.root = name;
    }
  }
  return sightings;
}

// Also those that are not committed yet.
bool MayHaveRows(db::Database& database, TableId table) {
  return database.QueryValue("SELECT pg_relation_size($1::oid)", {std::to_string(table)}) != "0";
}

}  // namespace

std::set<db::Oid> RosterKeeper::Members(const Checkpoint& stored) {
  if (!looked_) shared_->Set(Roster(stored.roster));
  return shared_->Get()->members();
}

Roster RosterKeeper::Look(db::Database& database, const db::Published& published,
                          const Checkpoint& stored) const {
  std::vector<Sighting> today = ReadSightings(database, published);
  const LapseRules rules{.read_by = db::ReadWalEnd(database),
                         .hides_truncate = db::HidesTruncate(database.server(), source_),
                         .can_be_unlogged = !database.server().is_gauss(),
                         .may_have_rows = std::bind_front(MayHaveRows, std::ref(database))};
  const std::shared_ptr<const Roster> before = shared_->Get();
  return before->Next(FindLapses(*before, std::move(today), rules), rules.read_by,
                      stored.progress ? stored.progress->position : std::optional<Lsn>());
}

std::map<db::Oid, db::Oid> RosterKeeper::lapses() const {
  const std::shared_ptr<const Roster> roster = shared_->Get();
  std::map<db::Oid, db::Oid> lapses;
  for (const NamedTable& entry : roster->entries()) {
    if (!entry.until && !entry.root) lapses[entry.id] = entry.trace.lapses;
  }
  return lapses;
}

void RosterKeeper::Update(db::Database& database, const db::Published& published,
                          const Checkpoint& stored, CapturedTables& captured) {
  Roster roster = Look(database, published, stored);
  captured.roster = roster.entries();
  if (captured.roster != shared_->Get()->entries()) shared_->Set(std::move(roster));
  if (!ShrinkRoster(captured.roster, kRosterBudget) && !std::exchange(warned_of_size_, true)) {
    log::Warn(
        "CheckpointLarge: {} names of tables and partitions take more than {} KiB of the "
        "checkpoint, and a ConfigMap holds 1 MiB. Divide the tables among several pipelines",
        captured.roster.size(), kRosterBudget >> 10U);
  }
  // Kafka could remember a copy whose table the checkpoint lacks. The next worker would then serve
  // it from a later position, and pass over changes. The first look is stored before any copy.
  if (!std::exchange(looked_, true)) return;
  const std::set<TableId> durable = Roster(stored.roster).members();
  for (auto& [oid, table] : captured.tables) table.ready = durable.contains(oid);
}

}  // namespace vastcdc::postgres
