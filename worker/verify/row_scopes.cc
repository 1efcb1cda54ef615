#include "worker/verify/row_scopes.h"

#include <algorithm>

namespace vastcdc::verify {

Repair RepairOf(const Subscription& subscription, TableId table) {
  const TableSnapshot* snapshot = subscription.SnapshotOf(table);
  if (snapshot != nullptr && snapshot->repair) return *snapshot->repair;
  return Repair::Of(Repair::Trigger::kRequest, 0, "");
}

RowScopes::RowScopes(const Subscription& subscription, const TableSchema& schema,
                     const Route& route)
    : repair_(RepairOf(subscription, schema.id)) {
  const std::size_t width = route.plan().schema->columns.size();
  for (std::size_t shown = 0; shown < width; ++shown) {
    const std::size_t column = route.SourceOf(shown);
    if (!repair_.changed.columns.contains(schema.columns[column].name)) continue;
    new_columns_.push_back(column);
    marks_.resize(width);
    marks_[shown] = 1;
  }
  // A row that has changed may have entered the filter.
  if (!route.filter().empty()) repair_.added.Merge({repair_.changed.since, repair_.changed.parts});
  const std::optional<Horizon> since = subscription.ChangesOnlySince(schema.id);
  streamed_since_ = since.value_or(0);
  // Without a key, a row that has changed is deleted and added.
  if (since && route.plan().identity.empty() && !repair_.changed.empty()) repair_.added.since = 0;
}

InScope RowScopes::Of(RowView row, const RowOrigin& origin) const {
  const auto is_since = [&](Horizon horizon) {
    return origin.written_by == 0 || origin.written_by >= horizon;
  };
  const bool was_streamed = is_since(streamed_since_);
  const auto has = [&](const RowScope& scope) {
    return (scope.since && was_streamed && is_since(*scope.since)) ||
           (origin.part == 0 ? !scope.parts.empty() : scope.parts.contains(origin.part));
  };
  const bool has_new_value = std::ranges::any_of(
      new_columns_, [&](std::size_t i) { return row[i].state != Value::State::kNull; });
  return {has(repair_.added), has(repair_.changed) || (was_streamed && has_new_value)};
}

}  // namespace vastcdc::verify
