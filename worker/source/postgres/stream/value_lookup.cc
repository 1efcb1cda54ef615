#include "worker/source/postgres/stream/value_lookup.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/causes.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {
namespace {

// After renames, a name may stand for another column, and even for one that a rule hides.
bool StillHasColumns(db::Database& database, const TableSchema& table) {
  auto next = table.columns.begin();
  for (const db::Row& row :
       database.Query("SELECT attname FROM pg_attribute"
                      " WHERE attrelid = $1::oid AND attnum > 0 ORDER BY attnum",
                      {std::to_string(table.id)})) {
    if (next != table.columns.end() && next->name == row.at(0)) ++next;
  }
  return next == table.columns.end();
}

}  // namespace

std::optional<std::vector<std::optional<std::string>>> ValueLookup::Read(
    const TableSchema& table, RowView row, std::span<const std::size_t> columns) {
  if (!database_) database_.emplace(origin_.OpenAnother()).UseStreamForms();
  db::Database& database = *database_;
  const std::map<db::Oid, TableAccess> today = ReadAccess(database, {table.id});
  if (today.empty() || today.begin()->second.refusal || table.key.empty()) return std::nullopt;
  if (!StillHasColumns(database, table)) return std::nullopt;

  const auto name = [&](std::size_t i) {
    return database.Encode(db::QuoteName(table.columns[i].name));
  };
  std::vector<std::string> wanted;
  for (const std::size_t i : columns) wanted.push_back(name(i));
  std::vector<std::string> tests;
  tests.reserve(table.key.size());
  for (const std::size_t i : table.key) tests.push_back(name(i) + " = " + Quote(row[i].text, '\''));
  std::optional<std::vector<std::optional<std::string>>> values;
  try {
    database.ForEachRawRow(
        fmt::format("SELECT {} FROM {} WHERE {}", Join(wanted, ", "),
                    database.Encode(today.begin()->second.target), Join(tests, " AND ")),
        30s, [&](std::span<const std::optional<std::string_view>> found) {
          values.emplace(found.begin(), found.end());
        });
  } catch (const Error& error) {
    // The columns have been altered since.
    if (error.cause() != db::kDatabaseError) throw;
    log::Debug("while reading a row of {} again: {}", table.name.ToString(), error.what());
  }
  return values;
}

}  // namespace vastcdc::postgres
