#include "worker/subscription/row_filter.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/subscription/causes.h"
#include "worker/subscription/sort_key.h"

namespace vastcdc {

void RowFilter::Add(const Condition& condition, const TableSchema& table, std::size_t column,
                    std::string_view subject) {
  using enum Condition::Operator;
  Test test{column, table.columns[column].type, condition.op};
  const auto refusal = [&](const std::string& fault) {
    return Error(kRuleMismatch, "{} filters by {}, of the type {}, {}", subject,
                 Quote(condition.column, '"'), test.type.declared, fault);
  };
  const Comparability comparability = ComparabilityOf(test.type);
  if (comparability == Comparability::kNone && !condition.values.empty()) {
    throw refusal("which allows only IsNull and NotNull");
  }
  if (comparability == Comparability::kEquality && (test.op == kGt || test.op == kLt)) {
    throw refusal("which allows neither Gt nor Lt");
  }
  for (std::size_t i = 0; i < condition.values.size(); ++i) {
    std::optional<std::string> key = SortKeyOfLiteral(test.type, condition.values[i]);
    if (!key)
      throw refusal(fmt::format("so its value {} must be {}", i + 1, LiteralFormOf(test.type)));
    test.keys.insert(*std::move(key));
  }
  tests_.push_back(std::move(test));
}

std::optional<Change> RowFilter::Narrow(const Change& change) const {
  using enum Verdict;
  if (empty() || change.operation == Operation::kTruncate) return change;
  const Verdict was =
      change.operation == Operation::kInsert ? kFails : Judge(change.before, change);
  const Verdict is = change.operation == Operation::kDelete ? kFails : Judge(change.after, change);
  if (was == kFails && is == kFails) return std::nullopt;

  Change left = change;
  if (was != kPasses || is == kUnknown) left.before = {};
  if (is != kPasses || was == kUnknown) left.after = {};
  if (was == kFails) left.operation = Operation::kInsert;
  if (is == kFails) left.operation = Operation::kDelete;
  // An insert needs even the large values that the update has left alone.
  const bool is_lacking = was == kUnknown || is == kUnknown ||
                          (was == kFails && !std::ranges::all_of(left.after, &Value::known));
  if (is_lacking && left.row_error == RowError::kNone) left.row_error = RowError::kNoKey;
  return left;
}

RowFilter::Verdict RowFilter::Judge(RowView row, const Change& of) const {
  if (passes_nothing_) return Verdict::kFails;
  if (of.row_error == RowError::kShape || row.size() != of.schema->columns.size())
    return Verdict::kUnknown;
  Verdict verdict = Verdict::kPasses;
  for (const Test& test : tests_) {
    const bool is_unsound = of.row_error == RowError::kEncoding && of.error_column == test.column;
    const Verdict one = is_unsound ? Verdict::kUnknown : Judge(test, row[test.column]);
    if (one == Verdict::kFails) return one;
    if (one == Verdict::kUnknown) verdict = one;
  }
  return verdict;
}

RowFilter::Verdict RowFilter::Judge(const Test& test, const Value& value) const {
  using enum Condition::Operator;
  const auto verdict = [](bool holds) { return holds ? Verdict::kPasses : Verdict::kFails; };
  if (value.state == Value::State::kAbsent) return Verdict::kUnknown;
  if (value.state == Value::State::kNull) return verdict(test.op == kIsNull);
  if (test.op == kIsNull || test.op == kNotNull) return verdict(test.op == kNotNull);
  const auto key = value.known() ? SortKey(test.type, value.text, buffer_) : std::nullopt;
  if (!key) return Verdict::kUnknown;
  if (test.op == kGt) return verdict(*key > *test.keys.begin());
  if (test.op == kLt) return verdict(*key < *test.keys.begin());
  return verdict(test.keys.contains(*key) == (test.op == kIn));
}

}  // namespace vastcdc
