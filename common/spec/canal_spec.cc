#include "common/spec/canal_spec.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/canal_rules.h"
#include "common/spec/rule_reader.h"

namespace vastcdc {
namespace {

std::string CanalPath(std::string_view field) { return fmt::format("spec.kafka.canal.{}", field); }

template <typename Rule>
std::vector<Rule> ReadCanalRules(const nlohmann::json& canal, const char* field,
                                 std::vector<FieldProblem>& problems) {
  std::vector<Rule> rules;
  if (!canal.contains(field)) return rules;
  // A block of YAML ends with a line break.
  const auto texts = SplitCanalRules(Trim(canal[field].get<std::string>()));
  if (texts.empty()) problems.push_back({CanalPath(field), "has no rule. Add one, or remove it."});
  for (const std::string& text : texts) {
    try {
      rules.push_back(Rule::Parse(text));
    } catch (const BadCanalRule& fault) {
      problems.push_back({CanalPath(field), fmt::format("the rule {} {}. Correct or remove it.",
                                                        Quote(text, '\''), fault.what())});
      break;
    }
  }
  return rules;
}

std::vector<CanalTypeRule> ReadTypeRules(const nlohmann::json& items,
                                         std::vector<FieldProblem>& problems) {
  std::vector<CanalTypeRule> rules;
  for (const nlohmann::json& item : items) {
    const std::string path = CanalPath(fmt::format("types[{}]", rules.size()));
    std::optional<MysqlType> type = MysqlType::Parse(item["mysqlType"]);
    if (type && item.contains("sqlType")) type->sql_type = item["sqlType"].get<int>();
    if (!type) {
      problems.push_back({path + ".mysqlType",
                          "must be a type as MySQL spells it, such as decimal(10,2), datetime(3) "
                          "or enum('a','b')."});
    } else if (!type->sql_type) {
      problems.push_back(
          {path + ".mysqlType", "is not a known type. Correct it, or give its sqlType too."});
    }
    rules.push_back({ReadPattern(item["match"], path + ".match", problems), item["column"],
                     type.value_or(MysqlType())});
  }
  return rules;
}

void CheckCombination(const nlohmann::json& canal, const CanalSpec& spec,
                      std::vector<FieldProblem>& problems) {
  const auto needs = [&](const char* field, bool is_set, const char* other) {
    if (!is_set || canal.contains(other)) return;
    problems.push_back({CanalPath(field),
                        fmt::format("has no effect without {0}. Remove it, or set {0}.", other)});
  };
  needs("partitionsNum", canal.contains("partitionsNum"), "partitionHash");
  needs("dynamicTopicPartitionNum", canal.contains("dynamicTopicPartitionNum"), "partitionHash");
  needs("databaseHash", !spec.database_hash, "partitionHash");
  needs("keepTopicDots", spec.keep_topic_dots, "dynamicTopic");
  const bool hashed = canal.contains("partitionHash");
  if (hashed && spec.partition) {
    problems.push_back({CanalPath("partition"), "contradicts partitionHash. Remove one of them."});
  }
  if (spec.rows_per_message > 1 && !hashed && !spec.partition) {
    problems.push_back({CanalPath("rowsPerMessage"),
                        "leaves a record without a key to choose its partition by. Set "
                        "partitionHash, such as '.*\\..*:$pk$', or partition."});
  }
}

}  // namespace

CanalSpec ReadCanalSpec(const nlohmann::json& canal, const Pipeline& pipeline,
                        std::vector<FieldProblem>& problems) {
  CanalSpec spec{.flat = canal["flatMessage"],
                 .rows_per_message = canal["rowsPerMessage"],
                 .truncate = canal["truncate"],
                 .ddl = canal.value("ddl", false),
                 .partitions_num = canal.value("partitionsNum", pipeline.kafka.partitions),
                 .database_hash = canal["databaseHash"],
                 .keep_topic_dots = canal["keepTopicDots"],
                 .databases = canal.value("database", std::map<std::string, std::string>())};
  const bool null_key = canal["nullKey"];
  spec.keyed = !null_key && spec.rows_per_message == 1;
  if (canal.contains("partition")) {
    spec.partition = canal["partition"].get<int>();
  } else if (null_key && !canal.contains("partitionHash")) {
    spec.partition = 0;  // As in Canal. The producer would scatter them.
  }
  CheckCombination(canal, spec, problems);
  spec.rules = std::make_shared<const CanalRules>(
      CanalRules{ReadCanalRules<CanalHashRule>(canal, "partitionHash", problems),
                 ReadCanalRules<CanalTopicRule>(canal, "dynamicTopic", problems),
                 ReadCanalRules<CanalCountRule>(canal, "dynamicTopicPartitionNum", problems),
                 ReadTypeRules(canal.value("types", nlohmann::json::array()), problems)});
  return spec;
}

}  // namespace vastcdc
