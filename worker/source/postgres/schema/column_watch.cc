#include "worker/source/postgres/schema/column_watch.h"

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

constexpr std::size_t kMostColumnsNamed = 8;
constexpr const char* kOfTheTables =
    " FROM pg_attribute WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped";

// The server does the work, since this is asked every few seconds.
ColumnDigests ReadColumnDigests(db::Database& database, const std::set<db::Oid>& tables) {
  ColumnDigests digests;
  for (const db::Row& row : database.Query(
           fmt::format("SELECT attrelid, hashtext(string_agg(concat(attname, ' ', atttypid, ' ',"
                       " atttypmod), ',' ORDER BY attnum)) {} GROUP BY attrelid",
                       kOfTheTables),
           {db::OidArray(tables)})) {
    digests[db::ParseOid(row.at(0))] = ParseInteger<std::int32_t>(row.at(1)).value_or(0);
  }
  return digests;
}

std::map<db::Oid, std::vector<std::string>> ReadColumnTexts(db::Database& database,
                                                            const std::set<db::Oid>& tables) {
  std::map<db::Oid, std::vector<std::string>> columns;
  if (tables.empty()) return columns;
  for (const db::Row& row :
       database.Query(fmt::format("SELECT attrelid, attname, format_type(atttypid, atttypmod) {}"
                                  " ORDER BY attrelid, attnum",
                                  kOfTheTables),
                      {db::OidArray(tables)})) {
    columns[db::ParseOid(row.at(0))].push_back(row.at(1) + " " + row.at(2));
  }
  return columns;
}

// Names those of `these` that `others` lacks, after `verb`.
std::string Clause(std::string_view verb, std::vector<std::string> these,
                   const std::vector<std::string>& others) {
  std::erase_if(these, [&](const auto& column) { return std::ranges::count(others, column) > 0; });
  if (these.empty()) return "";
  if (const std::size_t count = these.size(); count > kMostColumnsNamed) {
    these.resize(kMostColumnsNamed);
    these.push_back(fmt::format("and {} more", count - kMostColumnsNamed));
  }
  return fmt::format(" It {} {}.", verb, Join(these, ", "));
}

}  // namespace

void ColumnWatch::Look(db::Database& database, const ColumnDigests& stored,
                       CapturedTables& captured) {
  std::set<db::Oid> tables;
  for (const auto& [oid, table] : captured.tables) tables.insert(oid);
  captured.column_digests = ReadColumnDigests(database, tables);
  std::erase_if(seen_, [&](const auto& entry) { return !tables.contains(entry.first); });

  std::set<db::Oid> unknown;
  for (const auto& [oid, digest] : captured.column_digests) {
    if (!seen_.contains(oid) || seen_.at(oid).digest != digest) unknown.insert(oid);
  }
  for (auto& [oid, columns] : ReadColumnTexts(database, unknown)) {
    const std::int32_t digest = captured.column_digests.at(oid);
    const auto [entry, is_new] = seen_.try_emplace(oid);
    if (!is_new || (stored.contains(oid) && stored.at(oid) != digest)) {
      const std::vector<std::string>& before = entry->second.columns;
      captured.column_changes.push_back(fmt::format(
          "The columns of {} have changed.{}{}", captured.tables.at(oid).name.ToString(),
          Clause("now has", columns, before), Clause("no longer has", before, columns)));
    }
    entry->second = {digest, std::move(columns)};
  }
}

}  // namespace vastcdc::postgres
