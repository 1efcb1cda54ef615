#include "worker/route/router.h"

#include "common/spec/names.h"

namespace vastcdc {

TablePlan Router::Plan(std::shared_ptr<const TableSchema> schema) const {
  std::string topic = TopicOf(schema->name);
  return {std::move(schema), std::move(topic)};
}

std::string Router::TopicOf(const TableName& table) const { return TopicFor(pipeline_, table); }

}  // namespace vastcdc
