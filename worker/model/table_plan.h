#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/state/schema.h"

namespace vastcdc {

// What the subscription decided for one version of a table.
struct TablePlan {
  // As consumers see it, after the rules. Its key is that of the records, which may not be unique
  // and may hold nulls.
  std::shared_ptr<const TableSchema> schema;
  std::string topic;
  // The columns that tell one row from another. Empty if only the whole row does.
  std::vector<std::size_t> identity;
  TableName source_name;
  // For a format that sends a change of key as these two.
  bool sends_deletes = true;
  bool sends_inserts = true;
  std::vector<std::size_t> masked;

  // Whether the records of different rows can have the same key.
  [[nodiscard]] bool shares_keys() const { return !schema->key.empty() && schema->key != identity; }

  friend bool operator==(const TablePlan& a, const TablePlan& b) {
    return *a.schema == *b.schema && a.topic == b.topic && a.identity == b.identity &&
           a.source_name == b.source_name && a.sends_deletes == b.sends_deletes &&
           a.sends_inserts == b.sends_inserts && a.masked == b.masked;
  }
};

}  // namespace vastcdc
