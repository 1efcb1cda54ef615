#include "common/spec/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/canal_rules.h"
#include "common/spec/schema_map.h"
#include "common/spec/subscriptions.h"

namespace vastcdc {
namespace {

constexpr std::size_t kMaxSlotName = 63;
constexpr std::size_t kMaxTopicName = 249;
constexpr std::size_t kHashDigits = 8;

std::string WithHash(std::string name, std::string_view original, std::size_t limit) {
  name.resize(std::min(name.size(), limit - kHashDigits - 1));
  return name + "_" + Sha256Hex(original).substr(0, kHashDigits);
}

// Names in other scripts would all become underscores, so they get a hash that tells them apart.
std::string TopicPart(const std::string& name) {
  std::string part;
  bool ascii = true;
  for (const char c : name) {
    if ((c & 0x80) != 0) ascii = false;
    if ((c & 0xC0) != 0x80) part += IsAlphanumeric(c) || c == '-' ? c : '_';
  }
  return ascii ? part : WithHash(part, name, kMaxTopicName);
}

struct TopicTemplate {
  std::string text;
  bool dynamic = false;  // It comes from Canal's dynamicTopic.
  bool keeps_dots = true;
};

bool HasDynamicTopics(const Pipeline& pipeline) {
  return !RulesOf(pipeline.kafka.canal).topics.empty();
}

TopicTemplate TemplateFor(const Pipeline& pipeline, const TableName& table) {
  const TableRule* rule = FindRule(pipeline.tables.rules, table);
  if (rule != nullptr && !rule->topic.empty()) return {rule->topic};
  if (!HasDynamicTopics(pipeline)) return {pipeline.kafka.topic};
  const CanalSpec& canal = pipeline.kafka.canal;
  const auto dynamic = DynamicTopic(canal, PresentedName(pipeline, table));
  return {dynamic.value_or(pipeline.kafka.topic), dynamic.has_value(), canal.keep_topic_dots};
}

}  // namespace

std::string DerivedName(const std::string& cluster_name, const std::string& kube_namespace,
                        const std::string& name) {
  std::string readable = LowerAscii(fmt::format(
      "vastcdc_{}{}{}_{}", cluster_name, cluster_name.empty() ? "" : "_", kube_namespace, name));
  std::ranges::replace_if(readable, [](char c) { return !IsAlphanumeric(c); }, '_');
  return WithHash(readable, fmt::format("{}/{}/{}", cluster_name, kube_namespace, name),
                  kMaxSlotName);
}

TableName PresentedName(const Pipeline& pipeline, const TableName& table) {
  TableName name = ManifestName(pipeline.source, table);
  const auto& databases = pipeline.kafka.canal.databases;
  if (const auto mapped = databases.find(name.schema); mapped != databases.end()) {
    name.schema = mapped->second;
  }
  for (const auto* rules : {&TopRules(pipeline), &pipeline.tables.rules}) {
    const TableRule* rule = FindRule(*rules, table);
    if (rule == nullptr) continue;
    if (!rule->new_name.schema.empty()) name.schema = rule->new_name.schema;
    if (!rule->new_name.table.empty()) name.table = rule->new_name.table;
  }
  return name;
}

const std::string& DatabaseOf(const Pipeline& pipeline, const TableName& table) {
  return pipeline.source.engine == Engine::kMysql ? table.schema : pipeline.source.database;
}

std::string TopicFor(const Pipeline& pipeline, const TableName& table) {
  const TopicTemplate pattern = TemplateFor(pipeline, table);
  TableName name = PresentedName(pipeline, table);
  if (pattern.dynamic) name = {LowerAscii(name.schema), LowerAscii(name.table)};
  // The CRD's pattern allows no braces but those of these fields.
  std::string topic = fmt::format(
      fmt::runtime(pattern.text), fmt::arg("namespace", pipeline.kube_namespace),
      fmt::arg("pipeline", pipeline.name), fmt::arg("subscription", pipeline.subscription.name),
      fmt::arg("database", TopicPart(DatabaseOf(pipeline, name))),
      fmt::arg("schema", TopicPart(name.schema)), fmt::arg("table", TopicPart(name.table)));
  if (!pattern.keeps_dots) std::ranges::replace(topic, '.', '_');
  return topic.size() > kMaxTopicName ? WithHash(topic, topic, kMaxTopicName) : topic;
}

bool TopicsNameThePipeline(const Pipeline& pipeline) {
  const auto names_it = [](const std::string& topic) {
    return topic.empty() || (Contains(topic, "{namespace}") && Contains(topic, "{pipeline}"));
  };
  return !HasDynamicTopics(pipeline) && names_it(pipeline.kafka.topic) &&
         std::ranges::all_of(pipeline.tables.rules, names_it, &TableRule::topic);
}

bool ShareTopicOnPurpose(const Pipeline& pipeline, const TableName& a, const TableName& b) {
  const TopicTemplate pattern = TemplateFor(pipeline, a);
  const TableName first = PresentedName(pipeline, a);
  const TableName second = PresentedName(pipeline, b);
  // Neither a consumer nor a resync could tell their rows apart.
  if (first == second) return a == b;
  // Where dynamicTopic gives two tables one topic, Canal's consumers have had both in it.
  if (pattern.dynamic || pattern.text != TemplateFor(pipeline, b).text) {
    return TopicFor(pipeline, a) == TopicFor(pipeline, b);
  }
  return (first.schema == second.schema || !Contains(pattern.text, "{schema}")) &&
         (first.table == second.table || !Contains(pattern.text, "{table}"));
}

bool HasCommonTopic(const Pipeline& pipeline, const TableName& table) {
  const std::string pattern = TemplateFor(pipeline, table).text;
  if (Contains(pattern, "{table}")) return false;
  std::vector<TablePattern> senders;
  if (pattern == pipeline.kafka.topic) senders = pipeline.tables.selection.include;
  for (const TableRule& rule : pipeline.tables.rules) {
    if (rule.topic == pattern) senders.push_back(rule.match);
  }
  return senders.size() != 1 || Contains(senders.front().text(), "*");
}

std::optional<TableName> TopicClaims::Claim(const TableName& table) {
  // Kafka takes names that differ only in . and _ for one.
  std::string topic = TopicFor(pipeline_, table);
  std::ranges::replace(topic, '.', '_');
  const TableName& namesake =
      namesakes_.emplace(std::pair(topic, PresentedName(pipeline_, table)), table).first->second;
  const TableName& holder =
      namesake != table ? namesake : holders_.emplace(topic, table).first->second;
  if (ShareTopicOnPurpose(pipeline_, holder, table)) return std::nullopt;
  return holder;
}

}  // namespace vastcdc
