#include "worker/sink/table_fanout.h"

#include "worker/subscription/sort_key.h"

namespace vastcdc {

TableFanout::TableFanout(std::vector<Target> targets) : targets_(std::move(targets)) {
  for (std::size_t place = 0; place < targets_.size(); ++place) {
    const RoutedTable& table = *targets_[place].table;
    const RowFilter& filter = table.route.filter();
    largest_sure_change_ = std::min(largest_sure_change_, table.LargestSureChange());
    can_refuse_ = can_refuse_ || table.route.needs_more_than_key() || table.prepared->can_refuse();
    filters_ = filters_ || !filter.empty();

    // The last is the subscription's own. A lone target may be a resync's, whose rows have other
    // columns than the filter's.
    const auto& tests = filter.tests();
    const auto by_value = std::find_if(tests.rbegin(), tests.rend(), [](const auto& test) {
      return test.op == Condition::Operator::kIn;
    });
    if (by_value == tests.rend() || targets_.size() == 1) {
      unindexed_.push_back(place);
    } else {
      AddToIndex(place, *by_value);
    }
  }
}

void TableFanout::AddToIndex(std::size_t place, const RowFilter::Test& test) {
  auto index = std::ranges::find(indexes_, test.column, &Index::column);
  if (index == indexes_.end()) index = indexes_.insert(index, Index{test.column, &test.type});
  index->all.push_back(place);
  for (const std::string& key : test.keys) index->by_key[key].push_back(place);
}

const TableFanout::Places& TableFanout::Find(const Index& index, const Change& change,
                                             RowView row) {
  static const Places none;
  if (change.row_error != RowError::kNone || change.operation == Operation::kTruncate)
    return index.all;
  if (row.empty() || row[index.column].state == Value::State::kNull) return none;
  const Value& value = row[index.column];
  const auto key = value.known() ? SortKey(*index.type, value.text, buffer_) : std::nullopt;
  if (!key) return index.all;
  const auto found = index.by_key.find(*key);
  return found == index.by_key.end() ? none : found->second;
}

}  // namespace vastcdc
