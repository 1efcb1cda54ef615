#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/handover/side.h"
#include "worker/subscription/row_filter.h"

// Finds, for each table that a subscription gets of today's source, the one that takes its place.
namespace vastcdc::handover {

// A table as one subscription's consumers see it.
struct ShownTable {
  const Pipeline* subscription = nullptr;  // Of the side.
  TableId id = 0;
  TableName name;  // As the manifest has it.
  // Why the rules or the format do not fit it. The fields below are then empty.
  std::optional<Error> misfit;
  TablePlan plan;
  RowFilter filter;
  std::vector<std::string> source_columns;  // This and the next: by the plan's columns.
  std::vector<ShownType> types;
  // A rule applies to it by a former name, which only the checkpoint knows.
  bool follows_former_names = false;

  [[nodiscard]] const std::vector<Column>& columns() const { return plan.schema->columns; }
  [[nodiscard]] std::vector<std::string> KeyNames() const;
};

// It has at least one of the two.
struct TablePair {
  std::optional<ShownTable> today;
  std::optional<ShownTable> next;
  // For each of today's columns, the next table's column of that name in any case.
  std::vector<std::optional<std::size_t>> columns;
  // False for a subscription that has never started.
  bool has_consumers = true;

  [[nodiscard]] const ShownTable& either() const { return today ? *today : *next; }
  [[nodiscard]] const TableName& name() const { return either().name; }
  // Empty for `default`.
  [[nodiscard]] std::string subscription() const;
  [[nodiscard]] bool is_comparable() const {
    return today && next && !today->misfit && !next->misfit;
  }
};

// For each subscription, also one that is paused. It reads each catalog once. Both sources then
// serve snapshot readers.
[[nodiscard]] std::vector<TablePair> PairTables(const Sides& sides, Source& today, Source& next,
                                                const Checkpoint& stored);
// The same with sessions of its own.
[[nodiscard]] std::vector<TablePair> PairTables(const Sides& sides, const Checkpoint& stored,
                                                const WaitContext& wait);

}  // namespace vastcdc::handover
