#include "worker/import/shared_topics.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/text.h"
#include "common/spec/canal_rules.h"
#include "common/spec/names.h"
#include "common/spec/subscriptions.h"
#include "worker/import/causes.h"

namespace vastcdc::import {
namespace {

// canal.mq.topic counts only where dynamicTopic leaves it a table. Many instances that never use it
// have kept Canal's `example` there.
std::set<std::string> LikelyTopics(const Pipeline& subscription,
                                   const std::set<TableName>& examples) {
  std::set<std::string> topics;
  for (const TableName& table : examples) {
    if (Selects(subscription, table)) topics.insert(TopicFor(subscription, table));
  }
  for (const CanalTopicRule& rule : RulesOf(subscription.kafka.canal).topics) {
    if (!rule.topic.empty()) topics.insert(rule.topic);
  }
  return topics;
}

}  // namespace

void RefuseSharedTopics(const Pipeline& pipeline, const std::vector<Instance>& instances,
                        std::string_view unknown) {
  std::set<TableName> examples;
  for (const TablePattern& pattern : pipeline.tables.selection.include) {
    examples.insert(pattern.Example("any"));
  }
  std::map<std::string, std::size_t> writers;
  for (std::size_t i = 0; i < pipeline.subscriptions.size(); ++i) {
    for (const std::string& topic : LikelyTopics(pipeline.subscriptions[i], examples)) {
      std::string key = topic;
      std::ranges::replace(key, '.', '_');  // Kafka takes them for one.
      const std::size_t first = writers.try_emplace(key, i).first->second;
      if (first == i || Contains(topic, unknown)) continue;
      throw Error(kCanalFileUnusable,
                  "{} and {} both write to a topic such as {}, and no two subscriptions may share "
                  "one. Join their filters in a copy of one file, or import one of them alone, as "
                  "a pipeline of its own",
                  instances[first].path(), instances[i].path(), topic);
    }
  }
}

}  // namespace vastcdc::import
