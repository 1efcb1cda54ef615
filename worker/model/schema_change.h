#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/state/definitions.h"
#include "worker/model/table_plan.h"

namespace vastcdc {

// What DDL has made of one table, as consumers see it. A column has the same number before and
// after.
struct SchemaChange {
  enum class Kind {
    kCreate,
    kExisting,  // It was not made just now, and consumers may have it.
    kAlter,     // Also of its name. Without `before`, its former columns are not known.
    kSetAside,  // It gives up its name for a moment, so that two tables can swap theirs.
    kDrop,
  };

  struct Version {
    TablePlan plan;
    std::vector<TableIndex> indexes;
  };

  Kind kind = Kind::kAlter;
  std::optional<Version> before;
  std::optional<Version> after;
  std::set<std::int32_t> filled;  // The added columns whose default the existing rows have.
  bool was_set_aside = false;
  bool gets_rows = true;  // False for an existing table that is not copied.
  bool empties = false;   // Consumers are to empty the table, and all its rows will come again.
  std::string note;       // What happened to rows, if anything.
  std::uint64_t at = 0;   // How many of its batch's changes come before it.
};

}  // namespace vastcdc
