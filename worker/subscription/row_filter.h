#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/spec/condition.h"
#include "worker/model/change.h"

namespace vastcdc {

// The rows of one version of a table that may be sent. For one thread.
class RowFilter {
 public:
  // One condition, for a column that is given by its place in the table.
  struct Test {
    std::size_t column = 0;
    ColumnType type;
    Condition::Operator op = Condition::Operator::kIn;
    std::set<std::string, std::less<>> keys;  // From SortKey.
  };

  // Throws RuleMismatch, whose text begins with `subject`, if the column's type does not suit.
  void Add(const Condition& condition, const TableSchema& table, std::size_t column,
           std::string_view subject);
  void PassNothing() { passes_nothing_ = true; }

  [[nodiscard]] bool empty() const { return tests_.empty() && !passes_nothing_; }
  [[nodiscard]] bool passes_nothing() const { return passes_nothing_; }
  [[nodiscard]] const std::vector<Test>& tests() const { return tests_; }

  // What is left of the change, which borrows from it. An update that enters the filter is an
  // insert, and one that leaves it is a delete. Where a value is missing or unsound, so that nobody
  // can tell whose row it is, the result has a row error and no rows.
  [[nodiscard]] std::optional<Change> Narrow(const Change& change) const;

 private:
  enum class Verdict { kFails, kPasses, kUnknown };

  [[nodiscard]] Verdict Judge(RowView row, const Change& of) const;
  [[nodiscard]] Verdict Judge(const Test& test, const Value& value) const;

  std::vector<Test> tests_;
  bool passes_nothing_ = false;
  mutable std::string buffer_;
};

}  // namespace vastcdc
