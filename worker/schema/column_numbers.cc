#include "worker/schema/column_numbers.h"

#include <algorithm>
#include <vector>

namespace vastcdc::schema {
namespace {

// Columns keep their order, and one that exists today cannot have been dropped.
constexpr int kOtherName = 3;
constexpr int kDroppedOrAdded = 1;
constexpr int kImpossible = 10'000;

// The alignment of least cost, as for an edit distance.
void NumberByAlignment(std::vector<Column>& shown, const std::vector<Column>& earlier,
                       const TableSchema* today) {
  std::vector<const Column*> now;
  now.reserve(earlier.size());
  for (const Column& column : earlier) {
    now.push_back(today != nullptr ? FindColumn(*today, column.number) : nullptr);
  }
  const auto to_match = [&](std::size_t i, std::size_t j) {
    const std::string& name = shown[j].name;
    return name == earlier[i].name || (now[i] != nullptr && name == now[i]->name) ? 0 : kOtherName;
  };
  const auto to_drop = [&](std::size_t i) {
    return now[i] != nullptr ? kImpossible : kDroppedOrAdded;
  };
  // Of the columns from i and from j on. New ones come last.
  std::vector cost(earlier.size() + 1, std::vector<int>(shown.size() + 1));
  for (std::size_t j = 0; j < shown.size(); ++j) {
    cost.back()[j] = kDroppedOrAdded * static_cast<int>(shown.size() - j);
  }
  for (std::size_t i = earlier.size(); i-- > 0;) {
    cost[i].back() = to_drop(i) + cost[i + 1].back();
    for (std::size_t j = shown.size(); j-- > 0;) {
      cost[i][j] = std::min({to_match(i, j) + cost[i + 1][j + 1], to_drop(i) + cost[i + 1][j],
                             2 * kOtherName + cost[i][j + 1]});
    }
  }
  for (std::size_t i = 0, j = 0; i < earlier.size() && j < shown.size();) {
    if (cost[i][j] == to_match(i, j) + cost[i + 1][j + 1]) {
      shown[j++].number = earlier[i++].number;
    } else {
      ++(cost[i][j] == to_drop(i) + cost[i + 1][j] ? i : j);
    }
  }
}

}  // namespace

TableSchema Numbered(TableSchema shown, const TableSchema* earlier, const TableSchema* today) {
  const std::vector<Column> none;
  const std::vector<Column>& old_columns = earlier != nullptr ? earlier->columns : none;
  const std::vector<Column>& new_columns = today != nullptr ? today->columns : none;
  NumberByAlignment(shown.columns, old_columns, today);
  std::set<std::int32_t> taken{0};
  for (const Column& column : old_columns) taken.insert(column.number);
  for (Column& column : shown.columns) {
    if (column.number != 0) continue;
    const auto namesake = std::ranges::find(new_columns, column.name, &Column::name);
    const bool known = namesake != new_columns.end() && !taken.contains(namesake->number);
    column.number = known ? namesake->number : *taken.begin() - 1;
    taken.insert(column.number);
  }
  return shown;
}

std::set<std::int32_t> MatchByName(TableSchema& before, const TableSchema& after) {
  std::set<std::int32_t> replaced;
  for (Column& column : before.columns) {
    if (FindColumn(after, column.number) != nullptr) continue;
    const auto namesake = std::ranges::find(after.columns, column.name, &Column::name);
    if (namesake == after.columns.end() || FindColumn(before, namesake->number) != nullptr)
      continue;
    if (column.number > 0) replaced.insert(namesake->number);
    column.number = namesake->number;
  }
  return replaced;
}

const Column* FindColumn(const TableSchema& table, std::int32_t number) {
  const auto found = std::ranges::find(table.columns, number, &Column::number);
  return found == table.columns.end() ? nullptr : &*found;
}

}  // namespace vastcdc::schema
