#include "common/db/postgres/admin/tables_check.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/provision.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/admin/statements.h"
#include "common/db/postgres/client/capabilities.h"

namespace vastcdc::db {
namespace {

struct TableRights {
  bool owns = false;  // Our role is the owner, or has its rights.
  bool may_alter = false;
  bool may_use_schema = false;
};

std::map<TableName, TableRights> ReadTableRights(Database& database) {
  const Server& server = database.server();
  std::string may_alter =
      FamilyOf(server) == Family::kGauss ? "has_table_privilege(c.oid, 'ALTER')" : "false";
  if (server.Has("has_any_privilege")) {
    may_alter += " OR has_any_privilege(current_user, 'ALTER ANY TABLE')";
  }
  std::map<TableName, TableRights> tables;
  for (const Row& row : database.Query(fmt::format(
           R"(
      SELECT n.nspname, c.relname, pg_has_role(c.relowner, 'USAGE')::int, ({})::int,
             has_schema_privilege(n.oid, 'USAGE')::int
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p') AND c.relpersistence = 'p')",
           may_alter))) {
    tables[{row.at(0), row.at(1)}] = {row.at(2) == "1", row.at(2) == "1" || row.at(3) == "1",
                                      row.at(4) == "1"};
  }
  return tables;
}

// The rights to carry out a plan, of which refused tables will one day be part.
class RightsCheck {
 public:
  RightsCheck(Database& database, const SourceSpec& source, const Catalog& catalog,
              std::vector<TableStep> steps)
      : database_(database),
        source_(source),
        catalog_(catalog),
        steps_(std::move(steps)),
        publishes_(UsesPublication(source) && ChoosesTables(source, catalog)),
        rights_(ReadTableRights(database)) {}

  void Run(Checklist& list) {
    for (const TableStep& step : steps_) {
      if (publishes_ && step.add) Require(step.name, &TableRights::owns);
      for (const TableName& table : step.set_full) Require(table, &TableRights::may_alter);
    }
    if (!not_owned_.empty()) return list.Fail("rights", WorkForDba());
    if (publishes_ && !catalog_.publication &&
        database_.QueryValue("SELECT has_database_privilege(current_database(), 'CREATE')::int") !=
            "1") {
      Lack("CREATE on the database", Sql(GrantOnDatabase("CREATE", source_)));
    }
    if (lacks_.empty()) return list.Pass("rights", "the role may make all that is missing");
    list.Fail("rights",
              {kPermissionDenied, fmt::format("{} lacks {}", source_.user, Join(lacks_, "; ")),
               ForSession(catalog_.server, std::move(grants_))});
  }

 private:
  void Require(const TableName& table, bool TableRights::* right) {
    const auto found = rights_.find(table);
    if (found == rights_.end()) return;
    if (!found->second.may_use_schema) {
      Lack(fmt::format("USAGE on the schema {}", table.schema),
           GrantReading(table, source_.user)[0]);
    }
    if (!(found->second.*right)) not_owned_.insert(table);
  }

  void Lack(std::string what, const Fix& grant) {
    if (std::ranges::count(grants_, grant) > 0) return;
    grants_.push_back(grant);
    lacks_.push_back(std::move(what));
  }

  [[nodiscard]] Problem WorkForDba() const {
    const std::string& name = source_.publication.name;
    std::vector<Fix> work;
    if (publishes_ && !catalog_.publication) {
      work.push_back(Sql(CreatePublicationStatement(name, catalog_.server)));
    }
    for (const TableStep& step : steps_) {
      for (const TableName& table : step.set_full) work.push_back(Sql(SetFullStatement(table)));
      if (publishes_ && step.add) work.push_back(Sql(AddTableStatement(name, step.name)));
    }
    const std::size_t others = not_owned_.size() - 1;
    return {kPermissionDenied,
            fmt::format("{} would have to own {}{}. The owner's role would also let it change and "
                        "drop tables, so have the work done instead",
                        source_.user, not_owned_.begin()->ToString(),
                        others == 0 ? "" : fmt::format(" and {} more", others)),
            ForSession(catalog_.server, std::move(work))};
  }

  Database& database_;
  const SourceSpec& source_;
  const Catalog& catalog_;
  const std::vector<TableStep> steps_;
  const bool publishes_;
  const std::map<TableName, TableRights> rights_;
  std::set<TableName> not_owned_;
  std::vector<std::string> lacks_;
  std::vector<Fix> grants_;
};

std::string TableNote(const TableStep& step, const Catalog& catalog, const TableTree& tree) {
  std::string note =
      tree.Find(step.oid)->full_identity ? "logs its old rows" : "logs the keys of its old rows";
  if (!step.set_full.empty()) note = "REPLICA IDENTITY FULL will be set";
  if (!catalog.publication) return note;
  const auto entry = catalog.publication->entries.find(step.oid);
  const bool filtered = entry != catalog.publication->entries.end() && entry->second.has_row_filter;
  return filtered ? note + "; the publication has a row filter for it" : note;
}

std::string PublicationNote(const SourceSpec& source, const Catalog& catalog,
                            const PublicationPlan& plan) {
  const std::string& name = source.publication.name;
  if (!catalog.publication) return name + " will be made";
  if (!ChoosesTables(source, catalog)) return name + " exists, and is a DBA's to change";
  if (plan.amendments.empty()) return name + " exists";
  return fmt::format("{} will be repaired with {}", name, Join(plan.amendments, " "));
}

}  // namespace

std::map<Oid, TableName> CheckTables(Checklist& list, Database& database, const Pipeline& pipeline,
                                     const std::optional<TableSelection>& accepted,
                                     const std::set<Oid>& captured) {
  const SourceSpec& source = pipeline.source;
  const Catalog catalog = ReadCatalog(database, source, captured);
  PublicationPlan plan =
      DraftPublication(pipeline, catalog, catalog.publication ? accepted : std::nullopt);
  const auto faults = std::ranges::count(plan.refusals, "publication", &Refusal::subject);
  // With a stored selection, it is the check of the checkpoint that finds this gap.
  if (!catalog.publication && !accepted && ReadSlot(database, source)) {
    list.Fail("publication", Problem::Of(OrphanedSlot(source)));
  } else if (database.capabilities().uses_publication && faults == 0) {
    list.Pass("publication", PublicationNote(source, catalog, plan));
  }
  const TableTree tree(catalog.tables);
  std::vector<TableStep> steps = plan.capture;
  for (const TableStep& step : plan.capture) {
    list.Pass("table " + step.name.ToString(), TableNote(step, catalog, tree));
  }
  for (Refusal& refusal : plan.refusals) {
    if (refusal.subject == "publication" && !catalog.publication) {
      refusal.problem.fixes =
          ForSession(catalog.server,
                     {Sql(CreatePublicationStatement(source.publication.name, catalog.server))});
    }
    list.Fail(refusal.subject, std::move(refusal.problem));
    if (refusal.step) steps.push_back(*refusal.step);
  }
  for (std::string& warning : plan.warnings)
    list.Warn("tables", {kTableRefused, std::move(warning)});

  std::map<Oid, TableName> selected;
  for (const TableStep& step : steps) selected[step.oid] = step.name;
  // A table that came later is left out while the rights are lacking, and stalls nothing.
  std::erase_if(steps, [](const TableStep& step) { return !step.asked_for; });
  RightsCheck(database, source, catalog, std::move(steps)).Run(list);
  return selected;
}

}  // namespace vastcdc::db
