#include "worker/tail/topic_map.h"

#include <fnmatch.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/canal_rules.h"
#include "common/spec/names.h"
#include "common/spec/subscriptions.h"
#include "worker/subscription/subscription.h"

namespace vastcdc::tail {
namespace {

// No part of a table's name has a dot in a topic's. fnmatch keeps a * from passing a slash.
std::string WithSlashes(std::string name) {
  std::ranges::replace(name, '.', '/');
  return name;
}

std::string PatternOf(const Pipeline& subscription, const std::string& text) {
  return WithSlashes(
      fmt::format(fmt::runtime(text), fmt::arg("namespace", subscription.kube_namespace),
                  fmt::arg("pipeline", subscription.name),
                  fmt::arg("subscription", subscription.subscription.name),
                  fmt::arg("database", "*"), fmt::arg("schema", "*"), fmt::arg("table", "*")));
}

// Whoever reads the topics need not have the mask key, and a rule can have stopped fitting.
template <typename Step>
auto UnlessRefused(Step step) -> std::optional<decltype(step())> {
  try {
    return step();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

TopicMap::TopicMap(const Pipeline& pipeline, const SecretReader& secrets,
                   const std::optional<Progress>& progress) {
  // Kafka's own go by name, since a table in another script gets a topic that starts as they do.
  without_rows_ = {pipeline.kafka.state_topic, "__consumer_offsets", "__transaction_state"};
  // The topics of a `default` that is turned off can still have records.
  std::vector<const Pipeline*> all{&pipeline};
  for (const Pipeline& named : pipeline.subscriptions) all.push_back(&named);
  for (const Pipeline* one : all) {
    dead_letters_.emplace(one->kafka.dead_letter_topic, one);
    without_rows_.insert(one->kafka.schema_change_topic);
    if (one->kafka.debezium.transaction_metadata) {
      without_rows_.insert(one->kafka.debezium.prefix + ".transaction");
    }
    AddTemplates(*one);
    if (progress && (one != &pipeline || !pipeline.subscription.paused)) {
      AddTables(*one, secrets, *progress);
    }
  }
}

void TopicMap::AddTemplates(const Pipeline& subscription) {
  const auto add = [&](const std::string& text) {
    if (text.empty()) return;
    const std::string pattern = PatternOf(subscription, text);
    const bool certain =
        !Contains(pattern, "*") || (Contains(text, "{namespace}") && Contains(text, "{pipeline}"));
    templates_.emplace(pattern.size() - std::ranges::count(pattern, '*'),
                       Template{pattern,
                                {.subscription = &subscription, .certain = certain},
                                Contains(text, "{table}")});
  };
  add(subscription.kafka.topic);
  for (const TableRule& rule : subscription.tables.rules) add(rule.topic);
  if (RulesOf(subscription.kafka.canal).topics.empty()) return;
  templates_.emplace(0, Template{"", {.subscription = &subscription, .certain = false}});
}

void TopicMap::AddTables(const Pipeline& subscription, const SecretReader& secrets,
                         const Progress& progress) {
  const SharedTables tracked = progress.TablesOf(subscription.subscription.name);
  if (!tracked) return;
  const auto rules =
      UnlessRefused([&] { return Subscription(subscription, secrets).AsOf(progress); });
  for (const auto& [id, definition] : tracked->definitions->tables) {
    const SchemaPtr& stored = definition.schema;
    const TableName presented = PresentedName(subscription, stored->name);
    KnownTable table{stored, {presented, stored->name}};
    if (const auto history = tracked->names.find(id); history != tracked->names.end()) {
      std::ranges::copy(history->second.names, std::back_inserter(table.names));
    }
    if (rules) {
      table.schema =
          UnlessRefused([&] { return rules->Plan(*stored).plan().schema; }).value_or(stored);
    }
    Claim& claim = claims_[TopicFor(subscription, stored->name)];
    claim.subscription = &subscription;
    std::ranges::copy(table.names, std::back_inserter(claim.names));
    tables_[{&subscription, presented}] = std::move(table);
  }
}

const TopicMap::Template* TopicMap::FindTemplate(const std::string& topic) const {
  const std::string path = WithSlashes(topic);
  for (const auto& [length, one] : templates_) {
    if (one.pattern.empty() || fnmatch(one.pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0) {
      return &one;
    }
  }
  return nullptr;
}

std::optional<TopicUse> TopicMap::UseOf(const std::string& topic) const {
  if (const auto found = dead_letters_.find(topic); found != dead_letters_.end()) {
    return TopicUse{.subscription = found->second, .dead_letters = true};
  }
  if (const auto found = claims_.find(topic); found != claims_.end()) {
    return TopicUse{found->second.subscription};
  }
  if (without_rows_.contains(topic)) return std::nullopt;
  const Template* fitting = FindTemplate(topic);
  return fitting == nullptr ? std::nullopt : std::optional(fitting->use);
}

std::vector<std::string> TopicMap::TopicsOfTables() const {
  std::vector<std::string> topics;
  topics.reserve(claims_.size());
  for (const auto& [topic, claim] : claims_) topics.push_back(topic);
  return topics;
}

bool TopicMap::MayHold(const std::string& topic, const TablePattern& pattern) const {
  const auto claim = claims_.find(topic);
  const Template* fitting = FindTemplate(topic);
  if (claim == claims_.end() || fitting == nullptr || !fitting->names_table) return true;
  // A dropped namesake in another schema can have shared the topic.
  return std::ranges::any_of(claim->second.names, [&](const TableName& name) {
    return pattern.InSchema(name.schema).Matches(name);
  });
}

const KnownTable* TopicMap::Find(const Pipeline& subscription, const TableName& table) const {
  const auto found = tables_.find({&subscription, table});
  return found == tables_.end() ? nullptr : &found->second;
}

}  // namespace vastcdc::tail
