#include "worker/route/router.h"

#include "common/spec/names.h"

namespace vastcdc {

TablePlan Router::Plan(std::shared_ptr<const TableSchema> schema) const {
  std::string topic = TopicFor(pipeline_, schema->name);
  return {std::move(schema), std::move(topic)};
}

std::set<std::string> Router::TopicsOf(std::span<const TableName> tables) const {
  std::set<std::string> topics;
  for (const TableName& table : tables) topics.insert(TopicFor(pipeline_, table));
  if (pipeline_.dead_letters) topics.insert(pipeline_.kafka.dead_letter_topic);
  return topics;
}

}  // namespace vastcdc
