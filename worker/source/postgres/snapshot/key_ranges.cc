#include "worker/source/postgres/snapshot/key_ranges.h"

#include <algorithm>
#include <tuple>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/catalog.h"
#include "worker/model/value_text.h"

namespace vastcdc::postgres {
namespace {

constexpr double kSampleRows = 20'000;
constexpr Duration kSampleTimeout = 5min;

// A stored key is void once the table is rewritten or its key is defined anew.
std::string DigestOfKey(const ScanTarget& target) {
  std::string facts = target.access.file;
  for (const std::size_t i : target.schema->key) {
    const RelationColumn& column = target.layout.relation.columns[i];
    facts += fmt::format(" {} {} {}", Quote(column.name, '"'), column.type, column.modifier);
  }
  return Sha256Hex(facts).substr(0, 12);
}

// dolphin would compare an enum or a set with a bare literal as text, which is not their order. And
// its own blob types do not read what they print.
std::string KeyLiteral(const std::string& text, const ColumnType& type, db::Database& database) {
  const bool dolphin = database.server().settings.contains("dolphin.sql_mode");
  if (IsSet(type) || (dolphin && type.kind == TypeKind::kEnum)) {
    return Quote(text, '\'') + "::" + database.Encode(type.declared);
  }
  if (dolphin && type.kind == TypeKind::kHexBytes && type.base_name.ends_with("blob") &&
      type.base_name != "blob") {
    return Quote("\\x" + text, '\'') + "::bytea::" + type.declared;
  }
  return Quote(text, '\'');
}

std::optional<std::string> ParseKey(const std::string& text, const ScanTarget& target,
                                    db::Database& database) {
  const std::vector<std::size_t>& key = target.schema->key;
  const std::vector<std::string_view> parts = Split(text, ':');
  if (parts.size() != key.size() + 1 || parts[0] != DigestOfKey(target)) return std::nullopt;
  std::vector<std::string> literals;
  for (std::size_t i = 0; i < key.size(); ++i) {
    const std::optional<std::string> value = FromHex(parts[i + 1]);
    if (!value || Contains(*value, std::string_view("\0", 1))) return std::nullopt;
    literals.push_back(KeyLiteral(*value, target.schema->columns[key[i]].type, database));
  }
  return Join(literals, ", ");
}

std::string KeyColumns(const TableSchema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.key.size());
  for (const std::size_t i : schema.key) names.push_back(db::QuoteName(schema.columns[i].name));
  return Join(names, ", ");
}

void UseOperatorsOf(db::Database& database, const ScanTarget& target) {
  std::string path = "pg_catalog";
  for (const std::string& schema : target.layout.operator_schemas) {
    path += ", " + db::QuoteName(schema);
  }
  database.Query("SET LOCAL search_path = " + path);
}

// In order. The limit is for statistics that are far too low.
std::vector<std::vector<std::string>> SampleKeys(db::Database& database, const ScanTarget& target,
                                                 std::uint64_t estimated_rows) {
  const std::string key = KeyColumns(*target.schema);
  const double percent =
      100 * kSampleRows / std::max(static_cast<double>(estimated_rows), kSampleRows);
  std::vector<std::vector<std::string>> keys;
  database.ForEachRawRow(database.Encode(fmt::format(
                             "SELECT * FROM (SELECT {0} FROM {1} TABLESAMPLE SYSTEM ({2:.6f}) "
                             "LIMIT {3:.0f}) AS sampled "
                             "ORDER BY {0}",
                             key, target.access.target, std::min(percent, 99.0), 4 * kSampleRows)),
                         kSampleTimeout, [&](std::span<const std::optional<std::string_view>> row) {
                           std::vector<std::string>& values = keys.emplace_back();
                           for (const auto& text : row) values.emplace_back(text.value_or(""));
                         });
  return keys;
}

}  // namespace

std::string KeyText(const ScanTarget& target, const std::vector<std::string>& key) {
  if (key.empty()) return "";
  std::string text = DigestOfKey(target);
  for (const std::string& value : key) text += ":" + ToHex(value);
  return text;
}

std::optional<std::string> SelectRange(db::Database& database, const ScanTarget& target,
                                       const KeyRange& range, std::span<const std::string> extra) {
  std::vector<std::string> columns;
  columns.reserve(target.schema->columns.size());
  for (const Column& column : target.schema->columns) columns.push_back(db::QuoteName(column.name));
  columns.insert(columns.end(), extra.begin(), extra.end());
  const std::string& filter = target.layout.row_filter;
  std::string sql =
      database.Encode(fmt::format("SELECT {} FROM {} WHERE ({})", Join(columns, ", "),
                                  target.access.target, filter.empty() ? "true" : filter));
  const std::string key = database.Encode(KeyColumns(*target.schema));
  for (const auto& [limit, comparison] : {std::pair{range.after, ">"}, {range.until, "<="}}) {
    if (limit.empty()) continue;
    const std::optional<std::string> literals = ParseKey(limit, target, database);
    if (!literals) return std::nullopt;
    sql += fmt::format(" AND ({}) {} ({})", key, comparison, *literals);
  }
  UseOperatorsOf(database, target);
  return key.empty() ? sql : sql + " ORDER BY " + key;
}

std::vector<KeyRange> SplitByKey(db::Database& database, const ScanTarget& target,
                                 std::uint64_t estimated_rows, std::size_t count) {
  UseOperatorsOf(database, target);
  std::vector<std::vector<std::string>> keys;
  database.Query("SAVEPOINT sampling");
  try {
    keys = SampleKeys(database, target, estimated_rows);
  } catch (const Error& error) {
    // Not every kind of table can be sampled.
    if (error.cause() != db::kDatabaseError) throw;
    log::Info("{} is copied by one reader: {}", target.schema->name.ToString(), error.detail());
    database.Query("ROLLBACK TO SAVEPOINT sampling");
  }
  database.Query("RELEASE SAVEPOINT sampling");
  count = std::min(count, keys.size());
  std::vector<KeyRange> ranges(1);
  for (std::size_t i = 1; i < count; ++i) {
    ranges.back().until = KeyText(target, keys[i * keys.size() / count - 1]);
    ranges.push_back({.after = ranges.back().until});
  }
  return ranges;
}

}  // namespace vastcdc::postgres
