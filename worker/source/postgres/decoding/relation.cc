#include "worker/source/postgres/decoding/relation.h"

#include <algorithm>

namespace vastcdc::postgres {
namespace {

using Indexes = std::vector<std::size_t>;

// Empty unless the table had all the columns.
Indexes FindColumns(const RelationMessage& message, const std::vector<std::string>& names) {
  Indexes indexes;
  for (const std::string& name : names) {
    const auto column = std::ranges::find(message.columns, name, &RelationColumn::name);
    if (column == message.columns.end()) return {};
    indexes.push_back(column - message.columns.begin());
  }
  return indexes;
}

using Rules = std::map<std::string, ColumnRules>;

// A column that has been renamed since is known by its place, if all before it are in theirs.
std::string NameInMessage(const std::string& name, const RelationMessage& message,
                          const Rules& rules) {
  const auto today = rules.find(name);
  if (today == rules.end() || today->second.place.value_or(SIZE_MAX) >= message.columns.size() ||
      !FindColumns(message, {name}).empty()) {
    return name;
  }
  const std::size_t place = *today->second.place;
  for (std::size_t i = 0; i <= place; ++i) {
    const auto other = rules.find(message.columns[i].name);
    if (other != rules.end() && other->second.place != i) return name;
  }
  return message.columns[place].type == today->second.type ? message.columns[place].name : name;
}

}  // namespace

Indexes FindKey(const RelationMessage& message,
                const std::vector<std::vector<std::string>>& candidates) {
  Indexes identity;
  for (std::size_t i = 0; i < message.columns.size(); ++i) {
    if (message.columns[i].in_identity) identity.push_back(i);
  }
  // Under these two identities the message names the columns that old rows carry.
  const bool by_primary_key = message.identity == 'd';
  const bool by_index = message.identity == 'i';
  for (const std::vector<std::string>& names : candidates) {
    Indexes key = FindColumns(message, names);
    const auto logged = [&](std::size_t i) { return message.columns[i].in_identity; };
    if (key.empty() || (by_index && !std::ranges::all_of(key, logged))) continue;
    if (!by_primary_key || std::ranges::is_permutation(key, identity)) return key;
  }
  return by_primary_key || by_index ? identity : Indexes();
}

TableSchema MakeSchema(const RelationMessage& message, TableCatalog& catalog) {
  Rules rules = catalog.RulesOf(message.oid);
  std::vector<std::vector<std::string>> keys = catalog.KeysOf(message.oid);
  for (std::vector<std::string>& key : keys) {
    for (std::string& name : key) name = NameInMessage(name, message, rules);
  }
  std::set<std::string> deferrable;
  for (const auto& [name, own] : rules) {
    if (own.in_deferrable_key) deferrable.insert(NameInMessage(name, message, rules));
  }
  TableSchema schema{.name = message.name, .key = FindKey(message, keys), .id = message.oid};
  for (const RelationColumn& column : message.columns) {
    ColumnRules& own = rules[column.name];
    schema.columns.push_back({column.name, catalog.TypeOf(column.type, column.modifier),
                              own.not_null, std::move(own.default_sql)});
  }
  schema.key_is_deferrable = std::ranges::any_of(
      schema.key, [&](std::size_t i) { return deferrable.contains(message.columns[i].name); });
  return schema;
}

}  // namespace vastcdc::postgres
