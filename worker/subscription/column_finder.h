#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/spec/table_rule.h"
#include "common/state/name_history.h"
#include "common/state/schema.h"

namespace vastcdc {

// In any case.
[[nodiscard]] bool HasName(std::span<const std::string> names, std::string_view name);
// Whether the rule drops, masks or filters by that column of the table, by any of its names.
[[nodiscard]] bool Hides(const TableRule& rule, const NameHistory& table,
                         const ColumnHistory& column);

// Finds the columns that a rule names in one version of a table, which the stream describes by
// names alone. Columns are given by their places in that version. Its arguments must outlive it.
class ColumnFinder {
 public:
  // Without a history, a column is known only by the name that it has in this version.
  ColumnFinder(const TableSchema& table, const NameHistory* history);

  // Whether the table has or ever had such a column. If not, the name may be misspelt.
  [[nodiscard]] bool Knows(const std::string& name) const;
  // The column that has the name, or else the one that had or will have it.
  [[nodiscard]] std::optional<std::size_t> Find(const std::string& name) const;
  // Each column that may have had the name at any time.
  [[nodiscard]] std::vector<std::size_t> Candidates(const std::string& name) const;
  // Whether the column is surely one of those that a rule's `columns` means.
  [[nodiscard]] bool IsListed(std::size_t column, std::span<const std::string> listed) const;

 private:
  using Histories = std::vector<const ColumnHistory*>;

  [[nodiscard]] Histories HistoriesOf(const std::string& name) const;
  void Align();
  // False if the known names are not in their order, as after an exchange that no poll has seen.
  bool AlignByName(const Histories& known);

  const TableSchema& table_;
  const NameHistory* history_;
  // What each column can be. There is one, unless this version has names that no poll has seen.
  std::vector<Histories> candidates_;
};

}  // namespace vastcdc
