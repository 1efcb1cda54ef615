#pragma once

#include <set>
#include <string>

#include "common/spec/pipeline.h"
#include "common/state/repair.h"
#include "worker/subscription/subscription.h"

// What a change of a table's columns means for the rows that consumers have. No I/O.
namespace vastcdc::schema {

// Whether they have the same name, key, and names and types of columns.
[[nodiscard]] bool SameShape(const TableSchema& a, const TableSchema& b);

// One version of a table, whose columns have their numbers.
struct Version {
  const TableSchema& source;
  const Route& route;
};

struct ColumnEffect {
  Repair repair;  // Empty if every message stays true.
  bool new_key = false;
  bool loses_name = false;  // A column is dropped or renamed.
  // A consumer that runs the ALTER TABLE on its rows could fail, or be left with other values than
  // the records show.
  bool unsafe_to_alter = false;
};

// `replaced` is from MatchByName, and `former_columns` from the earlier definition.
[[nodiscard]] ColumnEffect EffectOf(const Version& before, const Version& after,
                                    const std::set<std::int32_t>& replaced,
                                    const std::set<std::string>& former_columns,
                                    const KafkaSpec& kafka);

// Whether the records of a row have the same key under both plans.
[[nodiscard]] bool SameKey(const TablePlan& a, const TablePlan& b, const KafkaSpec& kafka);

// For people. Empty if the columns have the same names and types.
[[nodiscard]] std::string DescribeColumnChange(const TableSchema& before, const TableSchema& after);

}  // namespace vastcdc::schema
