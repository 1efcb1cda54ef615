#include "common/db/postgres/admin/catalog.h"

#include "common/base/text.h"

namespace vastcdc::db {
namespace {

// Booleans are selected as integers throughout: some B-mode servers do not print t and f.
constexpr const char* kTablesQuery = R"(
    SELECT c.oid, n.nspname, c.relname, {parent}, c.relkind, c.relpersistence, c.relreplident,
           c.reloptions::text, n.oid, i.primary_usable, i.chosen_usable
      FROM pg_class c
      JOIN pg_namespace n ON n.oid = c.relnamespace
      LEFT JOIN (SELECT indrelid,
                        max((indisprimary AND indisvalid AND indimmediate)::int) AS primary_usable,
                        max((indisreplident AND indisvalid AND indimmediate)::int) AS chosen_usable
                   FROM pg_index GROUP BY indrelid) i ON i.indrelid = c.oid
     WHERE c.oid >= 16384 AND (n.oid >= 16384 OR n.nspname = 'public')
       AND c.relkind IN ('r', 'p', 'f') AND c.relpersistence IN ('p', 'u', 'g')
     ORDER BY n.nspname, c.relname)";

TableFacts ToTableFacts(const Row& row) {
  const std::string& kind = row.at(4);
  const std::string& identity = row.at(6);
  const std::string options = LowerAscii(row.at(7));
  TableFacts table{.oid = ParseOid(row.at(0)),
                   .name = {row.at(1), row.at(2)},
                   .schema = ParseOid(row.at(8)),
                   .parent = row.at(3).empty() ? 0 : ParseOid(row.at(3)),
                   .partitioned = kind == "p",
                   .full_identity = identity == "f",
                   .key_identity = (identity == "d" && row.at(9) == "1") ||
                                   (identity == "i" && row.at(10) == "1"),
                   .has_primary_key = row.at(9) == "1",
                   .temporary = row.at(5) == "g"};
  if (kind == "f") table.obstacle = "is a foreign table";
  if (row.at(5) == "u") table.obstacle = "is unlogged";
  if (Contains(options, "orientation=") && !Contains(options, "orientation=row")) {
    table.obstacle = "is not a row-store table";
  }
  if (table.temporary) table.obstacle = "is a global temporary table";
  return table;
}

ColumnFacts::Kind ParseColumnKind(const std::string& letter) {
  if (letter == "s") return ColumnFacts::Kind::kStored;
  return letter == "v" ? ColumnFacts::Kind::kVirtual : ColumnFacts::Kind::kOrdinary;
}

}  // namespace

TableTree::TableTree(const std::vector<TableFacts>& tables) : tables_(tables) {
  for (const TableFacts& table : tables) {
    by_oid_[table.oid] = &table;
    if (table.parent != 0) partitions_.emplace(table.parent, &table);
  }
}

const TableFacts* TableTree::Find(Oid oid) const {
  const auto found = by_oid_.find(oid);
  return found == by_oid_.end() ? nullptr : found->second;
}

PartitionTree TableTree::WithPartitions(const TableFacts& table) const {
  PartitionTree family{&table};
  for (std::size_t i = 0; i < family.size(); ++i) {
    const auto [first, last] = partitions_.equal_range(family[i]->oid);
    for (auto partition = first; partition != last; ++partition) {
      family.push_back(partition->second);
    }
  }
  return family;
}

std::vector<TableFacts> ReadTables(Database& database) {
  std::map<Oid, std::vector<Oid>> parents;
  for (const Row& row : database.QueryCatalog("SELECT h.inhrelid, h.inhparent FROM pg_inherits h"
                                              " JOIN pg_class c ON c.oid = h.inhparent"
                                              " WHERE c.relkind IN ('r', 'f')")) {
    parents[ParseOid(row.at(0))].push_back(ParseOid(row.at(1)));
  }
  std::vector<TableFacts> tables;
  for (const Row& row : database.QueryCatalog(
           fmt::format(kTablesQuery, fmt::arg("parent", ParentExpression(database.server()))))) {
    TableFacts& table = tables.emplace_back(ToTableFacts(row));
    if (const auto found = parents.find(table.oid); found != parents.end()) {
      table.inherits = std::move(found->second);
    }
  }
  return tables;
}

void ReadColumns(Database& database, std::vector<TableFacts>& tables, std::set<Oid> wanted) {
  const Server& server = database.server();
  // Each generated column has a row in pg_attrdef, which is far smaller than pg_attribute.
  for (const Row& row : database.QueryCatalog(
           fmt::format("SELECT e.adrelid FROM pg_attrdef e JOIN pg_attribute a"
                       " ON a.attrelid = e.adrelid AND a.attnum = e.adnum WHERE {} <> 'n'",
                       GeneratedExpression(server)))) {
    wanted.insert(ParseOid(row.at(0)));
  }
  if (wanted.empty()) return;
  std::map<Oid, std::vector<ColumnFacts>> columns;
  for (const Row& row : database.QueryCatalog(
           fmt::format(R"(
      SELECT a.attrelid, a.attname, {}, ({})::int, ({})::int, c.relreplident
        FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
       WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
       ORDER BY a.attrelid, a.attnum)",
                       GeneratedExpression(server), KeyColumnTest(server, "i.indisprimary"),
                       KeyColumnTest(server, "i.indisreplident")),
           {OidArray(wanted)})) {
    columns[ParseOid(row.at(0))].push_back(
        {.name = row.at(1),
         .kind = ParseColumnKind(row.at(2)),
         .in_primary_key = row.at(3) == "1",
         .in_identity_index = row.at(row.at(5) == "i" ? 4 : 3) == "1"});
  }
  for (TableFacts& table : tables) table.columns = std::move(columns[table.oid]);
}

std::string ReadCatalogStamp(Database& database, std::vector<std::string> catalogs) {
  catalogs.insert(catalogs.end(), {"pg_class", "pg_attribute WHERE attnum > 0", "pg_index",
                                   "pg_inherits", "pg_namespace", "pg_enum", "pg_auth_members"});
  if (!database.capabilities().partitions_are_tables) catalogs.emplace_back("pg_partition");
  if (database.server().Has("pg_publication.pubname")) {
    catalogs.insert(catalogs.end(), {"pg_publication", "pg_publication_rel"});
  }
  if (database.server().Has("pg_publication_namespace.pnnspid")) {
    catalogs.emplace_back("pg_publication_namespace");
  }
  // With dolphin, one NULL makes the whole of a concat NULL.
  for (std::string& from : catalogs) {
    from = fmt::format(
        "(SELECT concat(count(*), ':', coalesce(sum(hashtext(xmin::text)), 0)) FROM {})", from);
  }
  // This counter is updated in place.
  if (database.server().Has("pg_partition.partitionno")) {
    catalogs.emplace_back("(SELECT sum(partitionno) FROM pg_partition WHERE parttype = 'r')");
  }
  return Join(database.Query("SELECT " + Join(catalogs, ", ")).at(0), " ");
}

TableKeys ReadPrimaryKeys(Database& database, const std::set<Oid>& tables) {
  TableKeys keys;
  for (const Row& row : database.QueryCatalog(
           "SELECT oid FROM pg_class WHERE oid = ANY ($1::oid[])", {OidArray(tables)})) {
    keys[ParseOid(row.at(0))];
  }
  // Past indnkeyatts come INCLUDE columns, which are no part of the key. Without the test of
  // attrelid, the planner scans all of pg_attribute.
  for (const Row& row : database.QueryCatalog(
           fmt::format(R"(
      SELECT k.indrelid, a.attname
        FROM (SELECT indrelid, indkey, generate_series(0, {} - 1) AS place FROM pg_index
               WHERE indisprimary AND indrelid = ANY ($1::oid[])) k
        JOIN pg_attribute a ON a.attrelid = k.indrelid AND a.attnum = k.indkey[k.place]
       WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 ORDER BY k.indrelid, k.place)",
                       database.server().Has("pg_index.indnkeyatts") ? "indnkeyatts" : "indnatts"),
           {OidArray(tables)})) {
    keys[ParseOid(row.at(0))].push_back(row.at(1));
  }
  return keys;
}

Writers ReadWriters(Database& database, const std::set<Oid>& tables) {
  const std::string locks = R"(
      FROM pg_locks WHERE mode = 'RowExclusiveLock' AND relation IS NOT NULL
       AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";
  std::string sql = "SELECT relation, virtualtransaction" + locks;
  if (database.server().Has("pg_partition_ancestors")) {
    sql += " UNION SELECT pg_partition_ancestors(relation)::oid, virtualtransaction" + locks;
  }
  Writers writers;
  for (const Row& row : database.Query(sql)) {
    if (const Oid oid = ParseOid(row.at(0)); tables.contains(oid)) writers.emplace(oid, row.at(1));
  }
  return writers;
}

void ForgetEnded(Database& database, Writers& writers) {
  if (writers.empty()) return;
  std::set<Oid> tables;
  for (const auto& [table, transaction] : writers) tables.insert(table);
  const Writers now = ReadWriters(database, tables);
  std::erase_if(writers, [&](const auto& writer) { return !now.contains(writer); });
}

const char* ParentExpression(const Server& server) {
  if (!server.Has("pg_class.relispartition")) return "0";
  return "(SELECT inhparent FROM pg_inherits h WHERE h.inhrelid = c.oid AND c.relispartition)";
}

const char* GeneratedExpression(const Server& server) {
  if (server.Has("pg_attribute.attgenerated")) {
    return "(CASE a.attgenerated WHEN 's' THEN 's' WHEN 'v' THEN 'v' ELSE 'n' END)";
  }
  if (!server.Has("pg_attrdef.adgencol")) return "'n'::text";
  return "(CASE WHEN EXISTS (SELECT 1 FROM pg_attrdef d WHERE d.adrelid = a.attrelid"
         " AND d.adnum = a.attnum AND d.adgencol = 's') THEN 's' ELSE 'n' END)";
}

std::string KeyColumnTest(const Server& server, std::string_view index_test) {
  return fmt::format(
      "EXISTS (SELECT 1 FROM pg_index i WHERE i.indrelid = a.attrelid AND {}"
      " AND a.attnum = ANY (i.indkey[0:({} - 1)]))",
      index_test, server.Has("pg_index.indnkeyatts") ? "i.indnkeyatts" : "i.indnatts");
}

std::string OidArray(const std::set<Oid>& oids) {
  std::vector<std::string> texts;
  texts.reserve(oids.size());
  for (const Oid oid : oids) texts.push_back(std::to_string(oid));
  return "{" + Join(texts, ",") + "}";
}

Oid ParseOid(const std::string& text) {
  if (const auto oid = ParseInteger<Oid>(text)) return *oid;
  throw Error(kBadMessage, "the catalog gave \"{}\" for an object's id", text);
}

}  // namespace vastcdc::db
