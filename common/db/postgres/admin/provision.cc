#include "common/db/postgres/admin/provision.h"

#include "common/base/log.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/admin/statements.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

void Alter(Database& database, const std::string& sql) {
  database.catalog_cache().Clear();
  database.Query("BEGIN");
  try {
    database.Lock(sql);
  } catch (const Error& error) {
    if (error.cause() != kDatabaseSilent && error.cause() != kInterrupted) {
      database.Query("ROLLBACK");
    }
    // duplicate_object, or unique_violation if the other had not committed when we looked.
    if (SqlstateOf(error) == "42710" || SqlstateOf(error) == "23505") {
      throw Error(kDatabaseBusy, "another client is setting up the same publication");
    }
    throw;
  }
  database.Query("COMMIT");
}

void TakeStep(Database& database, const SourceSpec& source, const TableStep& step,
              bool slot_exists) {
  for (const TableName& table : step.set_full) {
    Alter(database, SetFullStatement(table));
    log::Info("set the replica identity of {} to FULL", table.ToString());
  }
  if (!step.add || !database.capabilities().uses_publication) return;
  // A transaction that is writing to the table as it is added would lose rows from the stream, on
  // openGauss all later rows too. The lock waits those out. A slot made later does that itself.
  const std::string table = QuoteName(step.name);
  const std::string lock = slot_exists ? fmt::format("LOCK TABLE {} IN SHARE MODE;", table) : "";
  Alter(database, lock + AddTableStatement(source.publication.name, step.name));
  log::Info("publishing {}", step.name.ToString());
}

// Those to which a column list or a row filter may apply.
std::set<Oid> NarrowedTables(const PublicationFacts& publication, const TableTree& tree) {
  std::set<Oid> tables;
  for (const auto& [oid, entry] : publication.entries) {
    const TableFacts* table = tree.Find(oid);
    if (table == nullptr || (entry.column_list.empty() && !entry.has_row_filter)) continue;
    for (const TableFacts* part : tree.WithPartitions(*table)) tables.insert(part->oid);
  }
  return tables;
}

// These concern one table, and leave the session usable.
bool IsTableFailure(const Error& error) {
  if (SqlstateOf(error) == "42601") return false;  // A syntax error would recur with every table.
  return error.cause() == kDatabaseBusy || error.cause() == kPermissionDenied ||
         error.cause() == kDatabaseError;
}

}  // namespace

Catalog ReadCatalog(Database& database, const SourceSpec& source, const std::set<Oid>& captured) {
  Catalog catalog{.server = database.server(), .tables = ReadTables(database)};
  const TableTree tree(catalog.tables);
  std::set<Oid> narrowed;
  for (PublicationFacts& publication : ReadPublications(database)) {
    narrowed.merge(NarrowedTables(publication, tree));
    if (database.capabilities().uses_publication && publication.name == source.publication.name) {
      publication.members = MembersOf(publication, tree);
      catalog.publication = std::move(publication);
    } else {
      catalog.other_publications.push_back(std::move(publication));
    }
  }
  ReadColumns(database, catalog.tables, std::move(narrowed));
  if (!database.capabilities().uses_publication) {
    catalog.publication = {.all_operations = true,
                           .updates_or_deletes = false,  // It makes no demands of a table.
                           .via_root = true,
                           .generated_columns = catalog.server.Has("pg_publication.pubgencols"),
                           .members = captured};
  }
  return catalog;
}

Error OrphanedSlot(const SourceSpec& source) {
  return {kPublicationMissing, "the slot {} exists, but the publication {} does not",
          source.slot.name, source.publication.name};
}

namespace {

void CreateOrAmend(Database& database, const std::string& name, const Catalog& catalog,
                   const PublicationPlan& plan) {
  if (!catalog.publication) {
    Alter(database, CreatePublicationStatement(name, database.server()));
    log::Info("created the publication {}", name);
  }
  for (const std::string& statement : plan.amendments) {
    Alter(database, statement);
    log::Info("repaired the publication with {}", statement);
  }
}

void NoteOthers(const Catalog& catalog, const TableSelection& selection, Published& published) {
  const TableTree tree(catalog.tables);
  for (const TableFacts& table : catalog.tables) {
    bool is_streamed = false;
    bool has_selected_ancestor = false;
    for (const TableFacts* up = &table; up != nullptr; up = tree.Find(up->parent)) {
      is_streamed = is_streamed || published.tables.contains(up->oid);
      has_selected_ancestor =
          has_selected_ancestor || (up != &table && selection.Selects(up->name));
    }
    if (is_streamed) continue;
    published.others[table.oid] = table.name;
    if (selection.Selects(table.name) && !has_selected_ancestor && !table.temporary &&
        !catalog.young.contains(table.oid)) {
      published.not_streamed.insert(table.oid);
    }
  }
}

}  // namespace

Published SyncPublication(Database& database, const Pipeline& pipeline,
                          const std::optional<TableSelection>& accepted,
                          const std::set<Oid>& captured, NewTables* new_tables) {
  const std::string& name = pipeline.source.publication.name;
  const bool slot_exists = ReadSlot(database, pipeline.source).has_value();
  Catalog catalog = ReadCatalog(database, pipeline.source, captured);
  if (new_tables != nullptr) catalog.young = new_tables->Poll(catalog.tables, Now());
  if (!catalog.publication && slot_exists) throw OrphanedSlot(pipeline.source);
  // A new publication has accepted nothing, whatever its predecessor did.
  PublicationPlan plan =
      PlanPublication(pipeline, catalog, catalog.publication ? accepted : std::nullopt);

  CreateOrAmend(database, name, catalog, plan);
  Published published{.young = catalog.young, .warnings = std::move(plan.warnings)};
  const auto attempt = [&](const TableName& table, bool asked_for, const auto& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      // Once there is a stream, a busy table must not hold up the others.
      const bool can_wait = !asked_for || (slot_exists && error.retryable());
      if (!IsTableFailure(error) || !can_wait) throw;
      published.complete = published.complete && !asked_for;
      published.warnings.push_back(
          fmt::format("{} will be tried again: {}", table.ToString(), error.what()));
      return false;
    }
  };
  if (!database.capabilities().uses_publication) plan.remove.clear();
  for (const TableName& table : plan.remove) {
    attempt(table, false, [&] {
      Alter(database, fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY ({})", QuoteName(name),
                                  QuoteName(table)));
      log::Info("no longer publishing {}", table.ToString());
    });
  }
  for (const TableStep& step : plan.capture) {
    const bool done = attempt(step.name, step.asked_for,
                              [&] { TakeStep(database, pipeline.source, step, slot_exists); });
    if (done || !step.add) published.tables[step.oid] = step.name;
    published.partitions[step.oid] = step.partitions;
    if (step.asked_for) published.asked_for.insert(step.oid);
    if (done && step.add) published.added.insert(step.oid);
  }
  NoteOthers(catalog, pipeline.tables.selection, published);
  published.lacks_truncate = catalog.publication && catalog.publication->lacks_truncate;
  return published;
}

std::set<Oid> ReadCapturable(Database& database, const Pipeline& pipeline) {
  Pipeline taking_all = pipeline;
  taking_all.tables.include_new = true;
  const PublicationPlan plan = PlanPublication(
      taking_all, ReadCatalog(database, pipeline.source, {}), pipeline.tables.selection);
  std::set<Oid> tables;
  for (const TableStep& step : plan.capture) {
    if (step.set_full.empty()) tables.insert(step.oid);
  }
  return tables;
}

void EnsureSlot(Database& database, const SourceSpec& source) {
  if (const std::optional<SlotFacts> slot = ReadSlot(database, source)) {
    if (source.slot.manage && !slot->failover && WantsFailoverSlot(source, database.server())) {
      RequireIdleSlot(database, source);
      database.OpenReplication()->Query(EnableFailoverCommand(source));
      log::Info("made {} a failover slot", source.slot.name);
    }
    return;
  }
  if (!source.slot.manage) throw MissingSlot(source, database.server()).ToError();
  CreateSlot(database, source);
  log::Info("created the slot {}", source.slot.name);
}

}  // namespace vastcdc::db
