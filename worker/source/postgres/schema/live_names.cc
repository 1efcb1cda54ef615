#include "worker/source/postgres/schema/live_names.h"

#include <algorithm>
#include <array>
#include <thread>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/slot.h"
#include "worker/source/postgres/decoding/xid.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {
namespace {

// It takes a synchronous standby's round trip, if any.
constexpr Duration kCommitShowsWithin = 10s;

// A stream that is caught up asks after each transaction. A rest makes one answer serve many.
constexpr Duration kShortestRest = 50ms;
constexpr Duration kLongestRest = 1s;
constexpr int kRestPerWork = 4;

constexpr const char* kFromClass = " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace";
// Texts that change with a table's name or parent, and with its columns or keys.
constexpr const char* kPlaceVersion = "c.xmin::text || ' ' || n.xmin::text";
constexpr const char* kColumnsVersion = R"(concat(c.xmin::text,
    ' ', (SELECT sum(hashtext(a.xmin::text)) FROM pg_attribute a WHERE a.attrelid = c.oid),
    ' ', (SELECT coalesce(sum(hashtext(i.xmin::text)), 0) FROM pg_index i WHERE i.indrelid = c.oid)))";

// dolphin's format_type, and the plugins, which use the server's own.
constexpr auto kDolphinSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"number", "numeric"},
    {"number[]", "numeric[]"},
    {R"("varbinary")", "varbinary"},
    {R"("varbinary"[])", "varbinary[]"},
});

std::string AsPluginsSpell(const std::string& type) {
  for (const auto& [dolphins, plugins] : kDolphinSpellings) {
    if (type == dolphins) return std::string(plugins);
  }
  return type == "clob" ? "text" : type;
}

std::string AsDolphinSpells(const std::string& type) {
  for (const auto& [dolphins, plugins] : kDolphinSpellings) {
    if (type == plugins) return std::string(dolphins);
  }
  return type;
}

std::map<db::Oid, std::string> ReadVersions(db::Database& database, const char* version,
                                            const std::set<db::Oid>& tables) {
  std::map<db::Oid, std::string> versions;
  if (tables.empty()) return versions;
  for (const db::Row& row : database.Query(
           fmt::format("SELECT c.oid, {} {} WHERE c.oid = ANY ($1::oid[])", version, kFromClass),
           {db::OidArray(tables)})) {
    versions[db::ParseOid(row.at(0))] = row.at(1);
  }
  return versions;
}

// Takes them from `known`.
std::set<db::Oid> TakeOutdated(db::Database& database, const char* version,
                               std::map<db::Oid, std::string>& known) {
  std::set<db::Oid> tables;
  for (const auto& [oid, text] : known) tables.insert(oid);
  for (const auto& [oid, text] : ReadVersions(database, version, tables)) {
    if (known.at(oid) == text) tables.erase(oid);
  }
  for (const db::Oid oid : tables) known.erase(oid);
  return tables;
}

}  // namespace

// A commit can be streamed before it is visible, and keeps its locks until then.
Lsn LiveNames::Await(std::uint64_t xid) {
  std::this_thread::sleep_until(rest_until_);
  const Lsn end = db::ReadWalEnd(database_);
  for (const Instant deadline = Now() + kCommitShowsWithin;; std::this_thread::sleep_for(5ms)) {
    open_.clear();
    for (const db::Row& row :
         database_.Query("SELECT transactionid::text FROM pg_locks WHERE locktype = 'transactionid'"
                         " AND granted AND mode = 'ExclusiveLock'")) {
      open_.insert(LowBitsOf(row.at(0)));
    }
    if (!WasOpen(xid)) return end;
    if (Now() > deadline) {
      throw Error(db::kDatabaseBusy, "transaction {} has been streamed, but is not visible", xid);
    }
  }
}

bool LiveNames::WasOpen(std::uint64_t xid) const {
  return open_.contains(static_cast<std::uint32_t>(xid));
}

std::set<db::Oid> LiveNames::TakeAltered() {
  const Instant began_at = Now();
  std::set<db::Oid> altered = TakeOutdated(database_, kPlaceVersion, placed_);
  altered.merge(TakeOutdated(database_, kColumnsVersion, described_));
  const Instant now = Now();
  rest_until_ = now + std::clamp<Instant::duration>(kRestPerWork * (now - began_at), kShortestRest,
                                                    kLongestRest);
  return altered;
}

std::vector<NameToday> LiveNames::PartitionAncestors(const TableName& name) {
  const db::Server& server = database_.server();
  const std::string select = fmt::format(
      "SELECT c.oid, n.nspname, c.relname, c.xmin::text, n.xmin::text, {}, {}, {} {} WHERE ",
      AttachedByExpression(server), kPlaceVersion, db::ParentExpression(server), kFromClass);
  std::vector<NameToday> ancestors;
  db::Rows rows =
      database_.Query(select + "n.nspname = $1 AND c.relname = $2", {name.schema, name.table});
  while (!rows.empty()) {
    const db::Row row = rows.front();
    ancestors.push_back({db::ParseOid(row.at(0)),
                         {row.at(1), row.at(2)},
                         LowBitsOf(row.at(3)),
                         LowBitsOf(row.at(4)),
                         LowBitsOf(row.at(5))});
    placed_.emplace(ancestors.back().oid, row.at(6));
    const std::string& parent = row.at(7);
    if (parent.empty() || parent == "0") break;
    rows = database_.Query(select + "c.oid = $1::oid", {parent});
  }
  return ancestors;
}

TableToday LiveNames::Describe(db::Oid table) {
  const db::Server& server = database_.server();
  described_.merge(ReadVersions(database_, kColumnsVersion, {table}));
  TableToday today;
  for (const db::Row& row : database_.Query(
           fmt::format(R"(
      SELECT a.attname, a.atttypid, a.atttypmod, format_type(a.atttypid, NULL), ({})::int, ({})::int,
             (a.attlen = -1)::int, a.xmin::text, c.relreplident
        FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
       WHERE a.attrelid = $1::oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)",
                       KeyColumnTest(server,
                                     "CASE WHEN c.relreplident = 'i' THEN i.indisreplident"
                                     " ELSE i.indisprimary END"),
                       PublishedColumnTest(server)),
           {std::to_string(table)})) {
    today.columns.push_back(
        {.column = {.name = row.at(0),
                    .in_identity = row.at(4) == "1",
                    .type = db::ParseOid(row.at(1)),
                    .modifier = ParseInteger<std::int32_t>(row.at(2)).value_or(-1)},
         .type_name = AsPluginsSpell(row.at(3)),
         .generated = row.at(5) != "1",
         .can_be_large = row.at(6) == "1",
         .changed_by = LowBitsOf(row.at(7))});
    today.identity = row.at(8).empty() ? 'd' : row.at(8).front();
  }
  return today;
}

db::Oid LiveNames::TypeNamed(const std::string& name) {
  const db::Rows rows =
      database_.Query("SELECT oid FROM pg_type WHERE format_type(oid, NULL) IN ($1, $2)",
                      {name, AsDolphinSpells(name)});
  return rows.empty() ? 0 : db::ParseOid(rows.front().at(0));
}

}  // namespace vastcdc::postgres
