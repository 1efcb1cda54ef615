#include "worker/source/postgres/schema/live_catalog.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "worker/source/postgres/decoding/xid.h"
#include "worker/source/postgres/schema/user_types.h"

namespace vastcdc::postgres {

LiveCatalog::LiveCatalog(db::Database& database, const Latest<Definitions>* history)
    : database_(database), history_(history) {
  const db::Server& server = database.server();
  const std::string mode = server.Setting("sql_compatibility");
  if (mode != "B" && mode != "MYSQL") return;
  traits_.long_times = server.settings.contains("dolphin.sql_mode");
  traits_.bare_blobs = server.Has("vb_version");
  // A server that has an unsigned byte type of its own has made tinyint signed.
  traits_.signed_tinyint = !database.Query("SELECT 1 FROM pg_type WHERE typname = 'uint1'").empty();
}

void LiveCatalog::Preload(const std::set<db::Oid>& tables) {
  preloaded_ = {db::ReadPrimaryKeys(database_, tables), ReadRules(tables), {}};
}

ColumnType LiveCatalog::TypeOf(db::Oid type, std::int32_t modifier) {
  if (!preloaded_) return ReadType(type, modifier);
  const std::pair wanted(type, modifier);
  if (!preloaded_->types.contains(wanted))
    preloaded_->types.emplace(wanted, ReadType(type, modifier));
  return preloaded_->types.at(wanted);
}

ColumnType LiveCatalog::ReadType(db::Oid type, std::int32_t modifier) {
  ColumnType column = BaseTypeOf(type, modifier);
  const TypeFacts& facts = FactsOf(type);
  column.is_domain = facts.base != 0;
  if (facts.dropped) {
    column.declared = column.is_domain ? TypeOf(facts.base, facts.base_modifier).declared : "text";
    return column;
  }
  const auto [declared, is_new] = declared_.try_emplace({type, modifier});
  if (is_new) {
    declared->second =
        database_.QueryValue(fmt::format("SELECT format_type({}::oid, {})", type, modifier));
  }
  column.declared = declared->second;
  return column;
}

std::optional<std::vector<std::string>> LiveCatalog::FormerKey(db::Oid table) const {
  return history_ != nullptr ? history_->Get()->FindKey(table, lsn_) : std::nullopt;
}

std::vector<UserType> LiveCatalog::FormerTypes(db::Oid type) const {
  return history_ != nullptr ? history_->Get()->FindType(type) : std::vector<UserType>();
}

ColumnType LiveCatalog::BaseTypeOf(db::Oid type, std::int32_t modifier) {
  const TypeFacts& facts = FactsOf(type);
  if (facts.base != 0) return BaseTypeOf(facts.base, facts.base_modifier);
  if (facts.has_labels) return LabelledTypeOf(type);
  if (facts.dropped) return {.kind = TypeKind::kText};
  ColumnType column = BuiltInType(facts.is_built_in ? facts.name : "", modifier, traits_);
  column.base_name = facts.name;
  // An array's modifier is that of its elements.
  if (facts.element != 0) column.element.push_back(TypeOf(facts.element, modifier));
  if (column.kind == TypeKind::kMoney) column.scale = MoneyScale();
  return column;
}

std::vector<std::vector<std::string>> LiveCatalog::KeysOf(db::Oid table) {
  if (preloaded_) return {preloaded_->keys[table]};
  std::vector<std::vector<std::string>> candidates;
  keys_today_.erase(table);
  for (const auto& [oid, key] : db::ReadPrimaryKeys(database_, {table})) {
    candidates.push_back(keys_today_[oid] = key);
  }
  if (auto remembered = FormerKey(table)) candidates.push_back(*std::move(remembered));
  return candidates;
}

std::optional<KeyChange> LiveCatalog::KeyChangeOf(db::Oid table) {
  std::optional<std::vector<std::string>> former = FormerKey(table);
  const auto today = keys_today_.find(table);
  if (!former || today == keys_today_.end() || today->second == *former) return std::nullopt;
  const db::Rows rows = database_.Query(
      "SELECT xmin::text FROM pg_constraint WHERE conrelid = $1::oid AND contype = 'p'",
      {std::to_string(table)});
  if (rows.empty()) return std::nullopt;
  return KeyChange{*std::move(former), LowBitsOf(rows.front().at(0))};
}

bool LiveCatalog::RemembersDroppedKey(db::Oid table) {
  const auto today = keys_today_.find(table);
  if (today == keys_today_.end() || !today->second.empty()) return false;
  const std::optional<std::vector<std::string>> former = FormerKey(table);
  return former && !former->empty();
}

std::vector<std::vector<std::string>> LiveCatalog::FormerLabelsOf(db::Oid type) {
  if (const db::Oid base = FactsOf(type).base; base != 0) return FormerLabelsOf(base);
  std::vector<std::vector<std::string>> lists;
  for (UserType& former : FormerTypes(type)) lists.push_back(std::move(former.labels));
  return lists;
}

std::map<std::string, ColumnRules> LiveCatalog::RulesOf(db::Oid table) {
  return preloaded_ ? preloaded_->rules[table] : ReadRules({table})[table];
}

// NOLINTNEXTLINE(misc-no-recursion): one level.
LiveCatalog::Rules LiveCatalog::ReadRules(const std::set<db::Oid>& tables) {
  try {
    // Naming the table would wait for its lock. Only a generated column's expression needs it.
    return ReadRules(tables,
                     "CASE WHEN strpos(d.adbin::text, '{VAR ') = 0"
                     " THEN pg_get_expr(d.adbin, 0) ELSE '' END");
  } catch (const Error& error) {
    // A default that cannot be shown is no reason to hold back the rows. On openGauss, that
    // includes one that names an enum's former label.
    if (error.cause() != db::kBadEncoding && error.cause() != db::kDatabaseError) throw;
    if (tables.size() == 1) return ReadRules(tables, "''");
    Rules rules;
    for (const db::Oid table : tables) rules.merge(ReadRules({table}));
    return rules;
  }
}

LiveCatalog::Rules LiveCatalog::ReadRules(const std::set<db::Oid>& tables,
                                          std::string_view default_sql) {
  Rules by_table;
  for (const db::Row& row : database_.Query(fmt::format(R"(
      SELECT a.attname, a.attnotnull::int, {},
             (SELECT count(*) FROM pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary
                 AND NOT i.indimmediate AND a.attnum = ANY (i.indkey)),
             a.atttypid, a.attnum, a.attrelid
        FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
       WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
       ORDER BY a.attnum)",
                                                        default_sql),
                                            {db::OidArray(tables)})) {
    auto& rules = by_table[db::ParseOid(row.at(6))];
    const std::size_t place = rules.size();
    ColumnRules& column =
        rules[row.at(0)] = {row.at(1) == "1", row.at(2), row.at(3) != "0", db::ParseOid(row.at(4))};
    if (ParseInteger<std::size_t>(row.at(5)) == place + 1) column.place = place;
  }
  return by_table;
}

const LiveCatalog::TypeFacts& LiveCatalog::FactsOf(db::Oid type) {
  if (const auto known = types_.find(type); known != types_.end()) return known->second;
  TypeFacts facts{.dropped = true};
  for (const db::Row& row : database_.Query(
           "SELECT t.typname, n.nspname, t.typtype, t.typbasetype, t.typtypmod,"
           " CASE WHEN t.typinput = 'array_in'::regproc THEN t.typelem ELSE 0 END,"
           " (SELECT count(*) FROM pg_depend WHERE classid = 'pg_type'::regclass"
           " AND objid = t.oid AND deptype = 'e')"
           " FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid = $1::oid",
           {std::to_string(type)})) {
    // A user's type may have any name, such as `year`.
    const bool is_built_in = row.at(1) == "pg_catalog";
    facts = {.name = is_built_in || row.at(6) != "0" ? row.at(0) : "",
             .is_built_in = is_built_in,
             .has_labels = row.at(2) == "e" || row.at(2) == "s",
             .base = db::ParseOid(row.at(3)),
             .base_modifier = ParseInteger<std::int32_t>(row.at(4)).value_or(-1),
             .element = db::ParseOid(row.at(5))};
  }
  if (const auto former = FormerTypes(type); facts.dropped && !former.empty()) {
    facts.has_labels = former.front().kind != UserType::Kind::kDomain;
    facts.base = former.front().base;
    facts.base_modifier = former.front().modifier;
  }
  return types_[type] = facts;
}

// Labels are never cached, since they change with no word in the stream.
ColumnType LiveCatalog::LabelledTypeOf(db::Oid type) {
  std::vector<UserType> versions = FormerTypes(type);
  for (auto& [oid, today] : ReadUserTypes(database_, {type})) versions.push_back(std::move(today));
  if (versions.empty()) return {.kind = TypeKind::kText};
  UserType& latest = versions.back();
  return {.kind = latest.kind == UserType::Kind::kEnum ? TypeKind::kEnum : TypeKind::kText,
          .labels = std::move(latest.labels)};
}

// This session keeps the database's own lc_monetary, which decides what the stored integer means.
int LiveCatalog::MoneyScale() {
  const std::string one = database_.QueryValue("SELECT '1'::money");
  return static_cast<int>(std::ranges::count_if(one, IsDigit)) - 1;
}

}  // namespace vastcdc::postgres
