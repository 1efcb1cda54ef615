#include "worker/handover/manifest_fix.h"

#include <algorithm>
#include <map>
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

// A table has only the first rule that fits, so one that it shares is copied. `level` is the spec
// or one of its subscriptions.
json& OwnRule(json& level, const TableName& table) {
  json& rules = level["tables"]["rules"];
  if (rules.is_null()) rules = json::array();
  const auto rule = std::find_if(rules.begin(), rules.end(), [&](const json& one) {
    return TablePattern::Parse(one.at("match").get<std::string>()).value().Matches(table);
  });
  if (rule != rules.end() && !Contains(rule->at("match").get<std::string>(), "*")) return *rule;
  json own = rule == rules.end() ? json::object() : *rule;
  own["match"] = PatternFor(table);
  return *rules.insert(rule, own);
}

// The top level for `default`.
json& LevelOf(json& spec, const TablePair& pair) {
  if (pair.subscription().empty()) return spec;
  json& listed = spec["subscriptions"];
  return *std::find_if(listed.begin(), listed.end(), [name = pair.subscription()](const json& one) {
    return one.at("name") == name;
  });
}

// A name can differ only where no rule has replaced it, so the top level can spell it for all.
void FixSpelling(json& spec, const TablePair& pair) {
  const ShownTable& today = *pair.today;
  const ShownTable& next = *pair.next;
  const auto rule = [&]() -> json& { return OwnRule(spec, today.name); };
  const std::string& name = today.plan.schema->name.table;
  if (name != next.plan.schema->name.table) rule()["rename"]["table"] = name;
  for (std::size_t i = 0; i < pair.columns.size(); ++i) {
    const std::string& column = today.columns()[i].name;
    if (!pair.columns[i] || next.columns()[*pair.columns[i]].name == column) continue;
    rule()["rename"]["columns"][today.source_columns[i]] = column;
  }
}

// What a rule must say for today's key and schema to stay. `inherited` is what the top level's rule
// has been given for `default`, and would impose on this subscription.
json OwnFields(const TablePair& pair, const json& inherited) {
  const ShownTable& today = *pair.today;
  const ShownTable& next = *pair.next;
  json fields = json::object();
  const auto keep = [&](const char* pointer, const json& value, bool differs) {
    const json::json_pointer path(pointer);
    if (inherited.contains(path) ? inherited[path] != value : differs) fields[path] = value;
  };
  const std::string& schema = today.plan.schema->name.schema;
  keep("/rename/schema", schema, schema != next.plan.schema->name.schema);
  // Otherwise the topic follows the name.
  if (LowerAscii(today.plan.topic) != LowerAscii(next.plan.topic))
    fields["topic"] = today.plan.topic;

  std::vector<std::string> key;
  std::vector<std::size_t> next_key;
  for (const std::size_t column : today.plan.schema->key) {
    if (!pair.columns[column]) return fields;
    key.push_back(today.source_columns[column]);
    next_key.push_back(*pair.columns[column]);
  }
  if (!key.empty()) keep("/key", key, next_key != next.plan.schema->key);
  return fields;
}

// The level whose kafka.canal the subscription has, or must get.
json& CanalLevelOf(json& spec, const TablePair& pair) {
  json& own = LevelOf(spec, pair);
  const bool inherits = !own.contains(json::json_pointer("/kafka/canal")) &&
                        spec["kafka"].value("format", "canal") == "canal";
  return inherits ? spec : own;
}

// Only Canal's types can be given.
json TypesToGive(const TablePair& pair) {
  json types = json::array();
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
  return types;
}

}  // namespace

void FixManifest(nlohmann::json& spec, const std::vector<TablePair>& pairs) {
  std::map<TableName, json> of_default;  // Its pairs come first.
  std::map<json*, json> types;           // By level.
  for (const TablePair& pair : pairs) {
    if (!pair.is_comparable()) continue;
    FixSpelling(spec, pair);
    const json fields = OwnFields(pair, of_default[pair.name()]);
    if (!fields.empty()) OwnRule(LevelOf(spec, pair), pair.name()).merge_patch(fields);
    if (pair.subscription().empty()) of_default[pair.name()] = fields;
    for (const json& type : TypesToGive(pair)) {
      json& added = types[&CanalLevelOf(spec, pair)];
      if (std::find(added.begin(), added.end(), type) == added.end()) added.push_back(type);
    }
  }
  for (auto& [level, added] : types) {
    json& given = (*level)["kafka"]["canal"]["types"];
    for (const json& earlier : given) added.push_back(earlier);
    given = std::move(added);
  }
}

}  // namespace vastcdc::handover
