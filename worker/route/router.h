#pragma once

#include <memory>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/model/table_plan.h"

namespace vastcdc {

// Decides where a table's changes go.
class Router {
 public:
  // The pipeline must outlive it.
  explicit Router(const Pipeline& pipeline) : pipeline_(pipeline) {}

  [[nodiscard]] TablePlan Plan(std::shared_ptr<const TableSchema> schema) const;
  [[nodiscard]] std::string TopicOf(const TableName& table) const;

 private:
  const Pipeline& pipeline_;
};

}  // namespace vastcdc
