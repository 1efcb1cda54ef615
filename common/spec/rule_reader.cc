#include "common/spec/rule_reader.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/characters.h"

namespace vastcdc {
namespace {

TableRule ReadRule(const nlohmann::json& item, TablePattern match) {
  using Names = std::vector<std::string>;
  using NameMap = std::map<std::string, std::string>;
  const nlohmann::json rename = item.value("rename", nlohmann::json::object());
  TableRule rule{.match = std::move(match),
                 .topic = item.value("topic", ""),
                 .key = item.value("key", Names()),
                 .columns = item.value("columns", Names()),
                 .drop_columns = item.value("dropColumns", Names()),
                 .new_name = {rename.value("schema", ""), rename.value("table", "")},
                 .new_column_names = rename.value("columns", NameMap())};
  for (const auto& [column, mask] : item.value("maskColumns", NameMap())) {
    rule.masks[column] = mask == "Hash" ? TableRule::Mask::kHash : TableRule::Mask::kRedact;
  }
  if (item.contains("operations")) rule.operations = ReadOperations(item["operations"]);
  if (item.contains("repair")) rule.repair = ReadOperations(item["repair"]);
  return rule;
}

std::uint32_t DigestOfWhere(const Where& where) {
  std::set<std::string> items;
  for (const Condition& condition : where) {
    const std::set values(condition.values.begin(), condition.values.end());
    items.insert(nlohmann::json{condition.column, condition.op, values}.dump());
  }
  return ShortDigest(nlohmann::json(items).dump());
}

// A slip in a pattern makes it match nothing, and in `exclude` or a rule nobody would notice.
std::optional<std::string> SlipIn(std::string_view pattern) {
  bool quoted = true;
  for (const std::string_view part : Split(pattern, '"')) {
    quoted = !quoted;
    if (quoted) continue;
    if (const auto unexpected = UnexpectedIn(part)) {
      return *unexpected + " If it is part of the name, put the name in double quotes.";
    }
    if (Contains(part, ",")) return "holds a comma. Give each pattern an item of its own.";
  }
  if (Trim(pattern) != pattern) return "has a space at its start or end. Remove it.";
  return std::nullopt;
}

}  // namespace

std::vector<TableRule> ReadRules(const nlohmann::json& rules, bool has_mask_key,
                                 std::vector<FieldProblem>& problems) {
  std::vector<TableRule> read;
  for (const nlohmann::json& item : rules) {
    const std::string path = fmt::format("spec.tables.rules[{}]", read.size());
    read.push_back(ReadRule(item, ReadPattern(item["match"], path + ".match", problems)));
    if (item.contains("where")) {
      read.back().where = ReadWhere(item["where"], path + ".where", problems);
      read.back().where_digest = DigestOfWhere(read.back().where);
    }
    for (const auto& [column, mask] : read.back().masks) {
      if (mask != TableRule::Mask::kHash || has_mask_key) continue;
      problems.push_back({fmt::format("{}.maskColumns.{}", path, column),
                          "needs a secret to hash with. Add spec.tables.maskKey."});
    }
  }
  return read;
}

Where ReadWhere(const nlohmann::json& items, const std::string& path,
                std::vector<FieldProblem>& problems) {
  using enum Condition::Operator;
  Where where;
  for (const nlohmann::json& item : items) {
    const std::string name = item["operator"];
    const std::string at = fmt::format("{}[{}].values", path, where.size());
    const auto op = static_cast<Condition::Operator>(std::ranges::find(kOperatorNames, name) -
                                                     kOperatorNames.begin());
    where.push_back({item["column"], op, item.value("values", std::vector<std::string>())});
    const std::size_t count = where.back().values.size();
    if ((op == kIn || op == kNotIn) && count == 0) {
      problems.push_back({at, fmt::format("needs at least one value for {}.", name)});
    } else if ((op == kGt || op == kLt) && count != 1) {
      problems.push_back({at, fmt::format("needs exactly one value for {}.", name)});
    } else if ((op == kIsNull || op == kNotNull) && count > 0) {
      problems.push_back({at, fmt::format("must be left out for {}.", name)});
    }
  }
  return where;
}

TableRule::Operations ReadOperations(const nlohmann::json& names) {
  using enum TableRule::Operation;
  static const std::map<std::string, TableRule::Operation> by_name{
      {"Insert", kInsert}, {"Update", kUpdate}, {"Delete", kDelete}, {"Truncate", kTruncate}};
  TableRule::Operations operations;
  for (const nlohmann::json& name : names) operations.insert(by_name.at(name));
  return operations;
}

TablePattern ReadPattern(const nlohmann::json& text, const std::string& path,
                         std::vector<FieldProblem>& problems) {
  const auto pattern = TablePattern::Parse(text.get<std::string>());
  const auto slip = SlipIn(text.get<std::string>());
  if (pattern && !slip) return *pattern;
  problems.push_back(
      {path,
       slip.value_or("must be schema.table, such as public.order_* or public.\"My.Table\".")});
  return {};
}

}  // namespace vastcdc
