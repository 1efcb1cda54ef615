#include "worker/source/postgres/schema/table_layout.h"

#include "common/base/text.h"
#include "common/db/postgres/admin/statements.h"
#include "worker/source/causes.h"

namespace vastcdc::postgres {
namespace {

// Whether policies would hide rows from this role.
const char* RowSecurityTest(const db::Server& server) {
  if (server.Has("row_security_active")) return "row_security_active(c.oid)";
  return R"(c.reloptions::text ~* 'enable_rowsecurity=(true|on)'
      AND NOT EXISTS (SELECT 1 FROM pg_roles
                       WHERE rolname = current_user AND (rolsuper OR rolsystemadmin))
      AND (c.reloptions::text ~* 'force_rowsecurity=(true|on)'
           OR NOT pg_has_role(c.relowner, 'USAGE')))";
}

// A DBA's publication can keep columns and rows from the stream, and then a copy must too.
bool CanBeNarrowed(const db::Database& database) {
  return database.capabilities().uses_publication &&
         database.server().Has("pg_publication_rel.prattrs");
}

// A condition on a row `a` of pg_attribute, for the publication $2.
std::string ListedColumnTest(const db::Server& server) {
  return fmt::format(R"(coalesce((
      SELECT coalesce(a.attnum = ANY (r.prattrs), a.attgenerated = '' OR {})
        FROM pg_publication p
        LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = a.attrelid
       WHERE p.pubname = $2), true))",
                     server.Has("pg_publication.pubgencols") ? "p.pubgencols = 's'" : "false");
}

// It does not count where the publication has the table's whole schema too.
std::string ReadRowFilter(db::Database& database, const std::string& publication, db::Oid table) {
  const db::Rows rows = database.Query(R"(
      SELECT pg_get_expr(r.prqual, r.prrelid)
        FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
        JOIN pg_class c ON c.oid = r.prrelid
       WHERE p.pubname = $1 AND c.oid = $2::oid
         AND NOT EXISTS (SELECT 1 FROM pg_publication_namespace s
                          WHERE s.pnpubid = p.oid AND s.pnnspid = c.relnamespace))",
                                       {publication, std::to_string(table)});
  return rows.empty() ? "" : rows.front().at(0);
}

}  // namespace

std::string PublishedColumnTest(const db::Server& server) {
  return fmt::format("{} {}", db::GeneratedExpression(server),
                     server.Has("pg_publication.pubgencols") ? "<> 'v'" : "= 'n'");
}

// A system column's row dates from the table's creation, whatever has been altered since.
const char* AttachedByExpression(const db::Server& server) {
  if (!server.Has("pg_class.relispartition")) return "0";
  return R"(coalesce((
      SELECT h.xmin::text FROM pg_inherits h JOIN pg_attribute born ON born.attrelid = h.inhrelid
       WHERE h.inhrelid = c.oid AND c.relispartition AND born.attname = 'tableoid'
         AND NOT born.xmin = h.xmin), '0'))";
}

std::map<db::Oid, TableAccess> ReadAccess(db::Database& database, const std::set<db::Oid>& tables) {
  std::map<db::Oid, TableAccess> found;
  for (const db::Row& row : database.Query(fmt::format(R"(
      SELECT c.oid, n.nspname, c.relname, c.relkind,
             c.relfilenode::text || ' ' || coalesce((
               SELECT max(i.indcollation::text) FROM pg_index i
                WHERE i.indrelid = c.oid AND (i.indisprimary OR i.indisreplident)), '-'),
             c.reloptions::text, current_user,
             (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))::int,
             ({})::int
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.oid = ANY ($1::oid[]))",
                                                       RowSecurityTest(database.server())),
                                           {db::OidArray(tables)})) {
    TableAccess& access = found[db::ParseOid(row.at(0))];
    access.name = {row.at(1), row.at(2)};
    const std::string quoted = db::QuoteName(access.name);
    access.target = row.at(3) == "p" ? quoted : "ONLY (" + quoted + ")";
    access.file = row.at(4);
    access.has_xmin = !Contains(LowerAscii(row.at(5)), "ustore");
    const std::string& role = row.at(6);
    if (row.at(7) != "1") {
      access.refusal = {kTableUnreadable,
                        fmt::format("the role may not read {}", access.name.ToString()),
                        db::ForSession(database.server(), db::GrantReading(access.name, role))};
    } else if (row.at(8) == "1") {
      access.refusal = {kTableUnreadable,
                        fmt::format("row-level security could hide rows of {} from {}. Use a role "
                                    "that it spares, such as one with BYPASSRLS on PostgreSQL",
                                    access.name.ToString(), db::QuoteName(role))};
    }
  }
  return found;
}

std::map<db::Oid, RelationToday> ReadRelations(db::Database& database,
                                               const std::set<db::Oid>& tables,
                                               const SourceSpec& source) {
  const db::Server& server = database.server();
  std::vector<std::string> parameters{db::OidArray(tables)};
  if (CanBeNarrowed(database)) parameters.push_back(source.publication.name);
  const std::string sql = fmt::format(
      R"(
      SELECT c.oid, n.nspname, c.relname, c.relreplident, a.attnum, a.attname, a.atttypid,
             a.atttypmod, ({})::int
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
       WHERE c.oid = ANY ($1::oid[]) AND a.attrelid = ANY ($1::oid[]) AND {} AND {}
       ORDER BY c.oid, a.attnum)",
      db::KeyColumnTest(
          server, "CASE WHEN c.relreplident = 'i' THEN i.indisreplident ELSE i.indisprimary END"),
      PublishedColumnTest(server), CanBeNarrowed(database) ? ListedColumnTest(server) : "true");
  std::map<db::Oid, RelationToday> relations;
  for (const db::Row& row : database.Query(sql, parameters)) {
    const db::Oid oid = db::ParseOid(row.at(0));
    auto& [message, numbers] = relations[oid];
    message.oid = oid;
    message.name = {row.at(1), row.at(2)};
    message.identity = row.at(3).empty() ? 'd' : row.at(3).front();
    numbers.push_back(ParseInteger<std::int32_t>(row.at(4)).value_or(0));
    message.columns.push_back({.name = row.at(5),
                               .in_identity = message.identity == 'f' || row.at(8) == "1",
                               .type = db::ParseOid(row.at(6)),
                               .modifier = ParseInteger<std::int32_t>(row.at(7)).value_or(-1)});
  }
  return relations;
}

TableLayout ReadLayout(db::Database& database, db::Oid table, const TableAccess& access,
                       const SourceSpec& source) {
  TableLayout layout{.relation =
                         std::move(ReadRelations(database, {table}, source)[table].message)};
  layout.relation.oid = table;
  layout.relation.name = access.name;
  if (CanBeNarrowed(database)) {
    layout.row_filter = ReadRowFilter(database, source.publication.name, table);
  }
  for (const db::Row& row : database.Query(R"(
      SELECT DISTINCT n.nspname
        FROM pg_index i JOIN pg_opclass o ON o.oid = ANY (i.indclass)
        JOIN pg_namespace n ON n.oid = o.opcnamespace
       WHERE i.indrelid = $1::oid AND (i.indisprimary OR i.indisreplident)
         AND n.nspname <> 'pg_catalog')",
                                           {std::to_string(table)})) {
    layout.operator_schemas.push_back(row.at(0));
  }
  return layout;
}

std::map<db::Oid, std::uint64_t> EstimateRows(db::Database& database,
                                              const std::set<db::Oid>& tables) {
  // A table that has just been loaded has counts before it has been analysed.
  const std::string rows = "greatest(c.reltuples::bigint, pg_stat_get_live_tuples(c.oid))";
  std::string sql = fmt::format(
      "SELECT c.oid, {} FROM pg_class c WHERE c.relkind = 'r' AND c.oid = ANY ($1::oid[])", rows);
  if (database.server().Has("pg_partition_ancestors")) {
    sql += fmt::format(
        " UNION ALL SELECT a.relid::oid, {} FROM pg_class c, pg_partition_ancestors(c.oid) a"
        " WHERE c.relkind = 'r' AND c.relispartition AND a.relid <> c.oid",
        rows);
  }
  std::map<db::Oid, std::uint64_t> estimates;
  for (const db::Oid table : tables) estimates[table] = 0;
  for (const db::Row& row : database.Query(sql, {db::OidArray(tables)})) {
    const auto entry = estimates.find(db::ParseOid(row.at(0)));
    if (entry == estimates.end()) continue;
    entry->second += ParseInteger<std::uint64_t>(row.at(1)).value_or(0);
  }
  return estimates;
}

}  // namespace vastcdc::postgres
