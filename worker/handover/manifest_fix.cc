#include "worker/handover/manifest_fix.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/canal_column_type.h"

namespace vastcdc::handover {
namespace {

using nlohmann::json;

// It fits the name in any case, since one of the servers may have folded it.
std::string PatternPart(std::string_view name) {
  const auto is_plain = [](char c) { return IsAlphanumeric(c) || c == '_'; };
  std::string part;
  while (!name.empty()) {
    const bool plain = is_plain(name.front());
    const auto end = std::ranges::find(name, !plain, is_plain);
    const std::string_view run = name.substr(0, end - name.begin());
    part += plain ? std::string(run) : Quote(run, '"');
    name.remove_prefix(run.size());
  }
  return part;
}

std::string PatternFor(const TableName& name) {
  return PatternPart(name.schema) + "." + PatternPart(name.table);
}

// A table has only the first rule that fits, so one that it shares is copied.
json& OwnRule(json& spec, const TableName& table) {
  json& rules = spec["tables"]["rules"];
  if (rules.is_null()) rules = json::array();
  const auto rule = std::find_if(rules.begin(), rules.end(), [&](const json& one) {
    return TablePattern::Parse(one.at("match").get<std::string>()).value().Matches(table);
  });
  if (rule != rules.end() && !Contains(rule->at("match").get<std::string>(), "*")) return *rule;
  json own = rule == rules.end() ? json::object() : *rule;
  own["match"] = PatternFor(table);
  return *rules.insert(rule, own);
}

void FixNames(json& spec, const TablePair& pair) {
  const ShownTable& today = *pair.today;
  const ShownTable& next = *pair.next;
  const auto rule = [&]() -> json& { return OwnRule(spec, today.name); };
  const TableName& name = today.plan.schema->name;
  const TableName& next_name = next.plan.schema->name;
  if (name.schema != next_name.schema) rule()["rename"]["schema"] = name.schema;
  if (name.table != next_name.table) rule()["rename"]["table"] = name.table;
  // Otherwise the topic follows the name.
  if (LowerAscii(today.plan.topic) != LowerAscii(next.plan.topic))
    rule()["topic"] = today.plan.topic;
  for (std::size_t i = 0; i < pair.columns.size(); ++i) {
    const std::string& column = today.columns()[i].name;
    if (!pair.columns[i] || next.columns()[*pair.columns[i]].name == column) continue;
    rule()["rename"]["columns"][today.source_columns[i]] = column;
  }

  std::vector<std::string> key;
  std::vector<std::size_t> next_key;
  for (const std::size_t column : today.plan.schema->key) {
    if (!pair.columns[column]) return;
    key.push_back(today.source_columns[column]);
    next_key.push_back(*pair.columns[column]);
  }
  if (!key.empty() && next_key != next.plan.schema->key) rule()["key"] = key;
}

// Only Canal's types can be given.
void CollectTypes(json& types, const TablePair& pair) {
  const ShownTable& today = *pair.today;
  for (std::size_t i = 0; i < pair.columns.size(); ++i) {
    const ShownType& type = today.types[i];
    if (!pair.columns[i] || !type.code) continue;
    const ShownType& next = pair.next->types[*pair.columns[i]];
    // A given type prints values as MySQL's does, so it would change those of any other column.
    const bool prints_otherwise = today.columns()[i].type.is_mysql && type.sample != next.sample;
    if (type.IsSameType(next) && !prints_otherwise) continue;
    const std::optional<MysqlType> parsed = MysqlType::Parse(type.name);
    if (!parsed) continue;
    json rule{{"match", PatternFor(today.name)},
              {"column", today.columns()[i].name},
              {"mysqlType", type.name}};
    if (parsed->sql_type != type.code) rule["sqlType"] = *type.code;
    types.push_back(std::move(rule));
  }
}

}  // namespace

void FixManifest(nlohmann::json& spec, const std::vector<TablePair>& pairs) {
  json types = json::array();
  for (const TablePair& pair : pairs) {
    if (!pair.today || !pair.next) continue;
    FixNames(spec, pair);
    CollectTypes(types, pair);
  }
  if (types.empty()) return;
  json& given = spec["kafka"]["canal"]["types"];
  for (const json& earlier : given) types.push_back(earlier);
  given = std::move(types);
}

}  // namespace vastcdc::handover
