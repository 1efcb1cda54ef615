#include "common/db/postgres/admin/publication.h"

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc::db {
namespace {

// openGauss puts this in the place of a row's xmin when it freezes the row, which it does to no row
// of the catalog that is new to a slot. PostgreSQL goes on showing the true one.
constexpr std::string_view kFrozenXid = "2";

std::map<Oid, PublicationFacts> ReadPublicationOptions(Database& database) {
  const auto where_known = [&](const std::string& column, const char* test) {
    return database.server().Has("pg_publication." + column) ? test : "false";
  };
  std::map<Oid, PublicationFacts> publications;
  for (const Row& row : database.QueryCatalog(fmt::format(
           R"(
      SELECT oid, pubname, pg_has_role(pubowner, 'USAGE')::int, puballtables::int,
             (pubinsert AND pubupdate AND pubdelete)::int, (pubupdate OR pubdelete)::int,
             ({})::int, ({})::int, ({})::int
        FROM pg_publication)",
           where_known("pubtruncate", "pubtruncate IS NOT TRUE"),
           where_known("pubviaroot", "pubviaroot"),
           where_known("pubgencols", "pubgencols = 's'")))) {
    publications[ParseOid(row.at(0))] = {.name = row.at(1),
                                         .owned = row.at(2) == "1",
                                         .all_tables = row.at(3) == "1",
                                         .all_operations = row.at(4) == "1",
                                         .updates_or_deletes = row.at(5) == "1",
                                         .lacks_truncate = row.at(6) == "1",
                                         .via_root = row.at(7) == "1",
                                         .generated_columns = row.at(8) == "1"};
  }
  return publications;
}

// Printing a row filter would wait for the table's lock, so its columns come from the stored tree.
constexpr const char* kNarrowedEntriesQuery = R"(
    SELECT r.prpubid, r.prrelid, a.attname, (a.attnum = ANY (r.prattrs))::int,
           (strpos(r.prqual::text, ':varattno ' || a.attnum || ' ') > 0)::int
      FROM pg_publication_rel r JOIN pg_attribute a ON a.attrelid = r.prrelid
     WHERE (r.prattrs IS NOT NULL OR r.prqual IS NOT NULL) AND a.attnum > 0
       AND NOT a.attisdropped)";

// By table, what the publication $1 has it through, unless an entry of its own says all. A table's
// dependency on its schema is written anew whenever it is moved, and at no other time.
std::string RoutesQuery(const Server& server) {
  std::string routes = R"(
      SELECT t.id, 'entry ' || r.oid FROM line t
        JOIN pg_publication_rel r ON r.prpubid = $1::oid AND r.prrelid = t.up
      UNION ALL
      SELECT t.id, 'parent ' || h.xmin FROM line t JOIN pg_inherits h ON h.inhrelid = t.up
        JOIN pg_class c ON c.oid = t.up AND c.relispartition)";
  if (server.Has("pg_publication_namespace.pnnspid")) {
    routes += R"(
      UNION ALL
      SELECT t.id, 'schema ' || s.oid || ' ' || d.xmin FROM line t
        JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = t.up
                        AND d.refclassid = 'pg_namespace'::regclass
        JOIN pg_publication_namespace s ON s.pnpubid = $1::oid AND s.pnnspid = d.refobjid)";
  }
  return fmt::format(R"(
      WITH unlisted AS (SELECT unnest($2::oid[]) AS id
                        EXCEPT SELECT prrelid FROM pg_publication_rel WHERE prpubid = $1::oid),
           line AS (SELECT id, id AS up FROM unlisted
                    UNION SELECT id, pg_partition_ancestors(id)::oid FROM unlisted)
      {} ORDER BY 1, 2)",
                     routes);
}

}  // namespace

const TableFacts* PublicationFacts::Top(const TableFacts& table, const TableTree& tree) const {
  const TableFacts* top = nullptr;
  for (const TableFacts* step = &table; step != nullptr; step = tree.Find(step->parent)) {
    if (Names(*step)) top = step;
  }
  return top;
}

std::set<Oid> MembersOf(const PublicationFacts& publication, const TableTree& tree) {
  std::set<Oid> members;
  for (const auto& [oid, entry] : publication.entries) members.insert(oid);
  for (const TableFacts& table : tree.tables()) {
    const TableFacts* top = publication.Top(table, tree);
    if (top == nullptr || !table.obstacle.empty()) continue;
    if (publication.via_root ? top == &table : !table.partitioned) members.insert(table.oid);
  }
  return members;
}

std::vector<PublicationFacts> ReadPublications(Database& database) {
  const Server& server = database.server();
  if (!server.Has("pg_publication.pubname")) return {};
  std::map<Oid, PublicationFacts> by_oid = ReadPublicationOptions(database);
  // One that has been made since gets no name, and is left for the next poll.
  const auto of = [&](const Row& row) -> PublicationFacts& { return by_oid[ParseOid(row.at(0))]; };
  for (const Row& row : database.QueryCatalog("SELECT prpubid, prrelid FROM pg_publication_rel")) {
    of(row).entries[ParseOid(row.at(1))];
  }
  if (server.Has("pg_publication_rel.prattrs")) {
    for (const Row& row : database.QueryCatalog(kNarrowedEntriesQuery)) {
      PublicationEntry& entry = of(row).entries[ParseOid(row.at(1))];
      if (row.at(3) == "1") entry.column_list.insert(row.at(2));
      if (row.at(4) == "1") entry.filter_columns.insert(row.at(2));
      entry.has_row_filter = !row.at(4).empty();
    }
  }
  if (server.Has("pg_publication_namespace.pnnspid")) {
    for (const Row& row :
         database.QueryCatalog("SELECT pnpubid, pnnspid FROM pg_publication_namespace")) {
      of(row).schemas.insert(ParseOid(row.at(1)));
    }
  }
  std::vector<PublicationFacts> publications;
  for (auto& [oid, publication] : by_oid) {
    if (!publication.name.empty()) publications.push_back(std::move(publication));
  }
  return publications;
}

std::optional<PublicationFacts> ReadPublication(Database& database, const std::string& name) {
  std::vector<PublicationFacts> all = ReadPublications(database);
  const auto found = std::ranges::find(all, name, &PublicationFacts::name);
  if (found == all.end()) return std::nullopt;
  const std::vector<TableFacts> tables = ReadTables(database);
  found->members = MembersOf(*found, TableTree(tables));
  return std::move(*found);
}

std::map<Oid, Oid> ReadPublicationEntries(Database& database, const std::string& publication) {
  std::map<Oid, Oid> entries;
  for (const Row& row : database.QueryCatalog("SELECT r.prrelid, r.oid FROM pg_publication_rel r"
                                              " JOIN pg_publication p ON p.oid = r.prpubid"
                                              " WHERE p.pubname = $1",
                                              {publication})) {
    entries[ParseOid(row.at(0))] = ParseOid(row.at(1));
  }
  return entries;
}

std::map<Oid, std::uint32_t> ReadPublicationEdits(Database& database,
                                                  const std::string& publication,
                                                  const std::set<Oid>& tables) {
  std::map<Oid, std::uint32_t> edits;
  for (const Oid table : tables) edits[table] = 0;
  const Rows rows = database.QueryCatalog(
      "SELECT oid, xmin::text, puballtables::int FROM pg_publication WHERE pubname = $1",
      {publication});
  if (rows.empty() || rows.front().at(1) == kFrozenXid) return edits;
  const Row& own = rows.front();

  std::map<Oid, std::string> routes;
  if (own.at(2) != "1" && database.server().Has("pg_partition_ancestors")) {
    for (const Row& row :
         database.QueryCatalog(RoutesQuery(database.server()), {own.at(0), OidArray(tables)})) {
      routes[ParseOid(row.at(0))] += " " + row.at(1);
    }
  }
  for (auto& [table, number] : edits) {
    const std::string digest = Sha256Hex(own.at(0) + " " + own.at(1) + routes[table]);
    number = std::max(1U, ParseInteger<std::uint32_t>(digest.substr(0, 8), 16).value());
  }
  return edits;
}

}  // namespace vastcdc::db
