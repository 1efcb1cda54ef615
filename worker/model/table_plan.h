#pragma once

#include <memory>
#include <string>

#include "worker/model/schema.h"

namespace vastcdc {

// What the router decided for one version of a table.
struct TablePlan {
  std::shared_ptr<const TableSchema> schema;
  std::string topic;
};

}  // namespace vastcdc
