#pragma once

#include <string>
#include <vector>

#include "common/base/checklist.h"
#include "worker/handover/table_pairs.h"

// How the messages would change at a handover, as far as the tables' definitions tell. No I/O.
namespace vastcdc::handover {

struct Difference {
  std::string subject;  // A table, or one of its columns, with any subscription but `default`.
  Problem problem;

  // It concerns a name, a type, a key or a partition.
  [[nodiscard]] bool blocks() const;
};

[[nodiscard]] std::vector<Difference> FindDifferences(const std::vector<TablePair>& pairs);

}  // namespace vastcdc::handover
