#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/handover/side.h"

// Finds, for each table of today's source, the one that takes its place.
namespace vastcdc::handover {

// A table as consumers see it.
struct ShownTable {
  TableId id = 0;
  TableName name;  // As the manifest has it.
  TablePlan plan;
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

  [[nodiscard]] const TableName& name() const { return today ? today->name : next->name; }
};

// Both sources then serve snapshot readers. Throws RuleMismatch.
[[nodiscard]] std::vector<TablePair> PairTables(const Sides& sides, Source& today, Source& next,
                                                const Checkpoint& stored);
// The same with sessions of its own.
[[nodiscard]] std::vector<TablePair> PairTables(const Sides& sides, const Checkpoint& stored,
                                                const WaitContext& wait);

}  // namespace vastcdc::handover
