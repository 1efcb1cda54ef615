#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "worker/pipeline/connectors.h"
#include "worker/source/inspected_table.h"

namespace vastcdc::handover {

// A column's type as messages give it. The name is empty if they give none.
struct ShownType {
  std::string name;
  std::optional<int> code;  // Canal's sqlType.
  std::string sample;       // How a value is printed, where that can differ within one type.

  [[nodiscard]] bool IsSameType(const ShownType& other) const {
    return name == other.name && code == other.code;
  }
};

// Gives one for each of the plan's columns.
using TypeFinder = std::function<std::vector<ShownType>(const TablePlan&)>;

// The pipeline on one of a manifest's two sources. Any thread may use it.
struct Side {
  const Pipeline& pipeline;
  Connectors& connectors;
  std::function<InspectedTables(const std::map<TableId, TableName>&)> inspect_tables;
  std::function<TypeFinder(const Pipeline& subscription)> types_for;
};

struct Sides {
  Side today;
  Side next;
  SecretReader secrets;
};

}  // namespace vastcdc::handover
