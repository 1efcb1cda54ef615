#include "worker/source/mysql/catalog_loader.h"

#include "common/db/causes.h"
#include "common/db/mysql/admin/preflight.h"
#include "worker/source/mysql/schema/cascades.h"
#include "worker/source/mysql/schema/spec_changes.h"

namespace vastcdc::mysql {
namespace {

bool IsAskedFor(const TableName& name, const std::optional<TableSelection>& before) {
  return !before || !before->Selects(name);
}

void Admit(CatalogTable& table, const TableName& name, const TablesSpec& spec,
           const std::optional<TableSelection>& before) {
  const bool was_admitted = table.admitted;
  table.admitted = spec.selection.Selects(name) &&
                   (was_admitted || IsAskedFor(name, before) || AdmitsNew(spec, name));
  table.asked_for = table.admitted && !was_admitted && IsAskedFor(name, before);
}

// False if it is gone.
bool TakeDefinition(CatalogTable& table, const LiveTable& live) {
  table.refusal = live.refusal ? live.refusal->what() : "";
  if (live.spec) {
    const TableSpec earlier = std::exchange(table.spec, *live.spec);
    Renumber(table.spec, earlier);
  }
  return live.spec || live.refusal;
}

// With `known`, today's definitions are those of the catalog's time.
void AddAncestors(Catalog& catalog, const Database& database, const TableSelection& selection,
                  bool known) {
  if (LogsCascades(*database.server)) return;
  std::map<TableName, LiveTable> read;
  for (const TableName& name : AncestorsOf(catalog)) {
    if (catalog.Find(name) != nullptr) continue;
    const LiveTable& live = read[name] = ReadTable(database, name);
    if (live.spec) ReadAncestors(database, *live.spec, read);
  }
  for (const auto& [name, live] : read) {
    if (catalog.Find(name) != nullptr || selection.Selects(name)) continue;
    CatalogTable table{.known = known && live.spec};
    if (TakeDefinition(table, live)) catalog.Put(name, std::move(table));
  }
}

}  // namespace

void ApplySelection(Catalog& catalog, const Database& database, const Pipeline& pipeline,
                    const std::optional<TableSelection>& before) {
  for (const auto& [name, stored] : Catalog::Tables(catalog.tables())) {
    CatalogTable table = *stored;
    Admit(table, name, pipeline.tables, before);
    if (table.admitted != stored->admitted) catalog.Put(name, std::move(table));
  }
  if (before != pipeline.tables.selection) {
    for (const TableName& name : ListTables(*database.session, pipeline.tables.selection)) {
      if (catalog.Find(name) != nullptr || !IsAskedFor(name, before)) continue;
      CatalogTable table{.admitted = true, .asked_for = true};
      if (TakeDefinition(table, ReadTable(database, name))) catalog.Put(name, std::move(table));
    }
    AddAncestors(catalog, database, pipeline.tables.selection, false);
  }
  catalog.RefuseCollisions(pipeline);
}

Catalog LoadCatalog(const Catalog& earlier, const Database& database, const Pipeline& pipeline,
                    const std::optional<TableSelection>& before) {
  Catalog catalog = earlier;
  catalog.applied_until = 0;
  catalog.charsets = ReadDatabaseCharsets(*database.session);
  std::set<TableName> names = ListTables(*database.session, pipeline.tables.selection);
  for (const auto& [name, table] : earlier.tables()) names.insert(name);
  for (const TableName& name : names) {
    const CatalogTable* stored = earlier.Find(name);
    CatalogTable table = stored != nullptr ? *stored : CatalogTable();
    Admit(table, name, pipeline.tables, before);
    const LiveTable live = ReadTable(database, name);
    table.known = live.spec.has_value();
    TakeDefinition(table, live) ? catalog.Put(name, std::move(table)) : catalog.Erase(name);
  }
  AddAncestors(catalog, database, pipeline.tables.selection, true);
  catalog.RefuseCollisions(pipeline);
  return catalog;
}

void AnswerDoubts(SharedState& shared, const Database& database, const TablesSpec& tables) {
  if (shared.has_answer()) return;
  Connection& session = *database.session;
  const std::shared_ptr<const StreamedCatalog> streamed = shared.streamed.Get();
  // A session can keep its DDL out of the binlog.
  std::set<TableName> names = ListTables(session, tables.selection);
  for (const auto& [name, table] : streamed->catalog.tables()) {
    const bool is_listed = names.erase(name) > 0;
    const bool has_refusal = !table->refusal.empty();
    if (!has_refusal && tables.selection.Selects(name) && (!is_listed || !table->known)) {
      names.insert(name);
    }
  }
  for (const TableName& name :
       shared.logs_cascades ? std::set<TableName>() : AncestorsOf(streamed->catalog)) {
    const CatalogTable* table = streamed->catalog.Find(name);
    if (tables.selection.Selects(name) || (table != nullptr && table->known)) continue;
    names.insert(name);  // Also after a refusal, so that a GRANT takes effect.
  }
  names.merge(shared.TakeDoubted());
  if (names.empty()) return;
  LiveTables live{.from = shared.starts.ReadEnd(session, *database.server).sequence};
  for (auto name = names.begin(); name != names.end(); ++name) {
    try {
      live.tables[*name] = ReadTable(database, *name);
    } catch (const Error& error) {
      if (error.cause() != db::kDatabaseBusy) throw;
      shared.Doubt({name, names.end()});
      break;
    }
  }
  live.until = shared.starts.ReadEnd(session, *database.server).sequence;
  shared.Answer(std::move(live));
}

}  // namespace vastcdc::mysql
