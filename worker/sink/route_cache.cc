#include "worker/sink/route_cache.h"

#include <algorithm>

namespace vastcdc {
namespace {

// JSON can take six bytes for one, and a value can be in both the key and the message.
constexpr std::size_t kMostGrowth = 16;
// Punctuation, type names, and numbers that grow when they are written out in full.
constexpr std::size_t kColumnAllowance = 1024;

std::size_t OverheadOf(const TableSchema& schema) {
  std::size_t names = schema.name.schema.size() + schema.name.table.size();
  for (const Column& column : schema.columns) {
    names += 3 * column.name.size();
    for (const std::string& label : column.type.labels) names += label.size() + 1;
  }
  return kMostGrowth * names + kColumnAllowance * (schema.columns.size() + 1);
}

}  // namespace

std::int64_t RoutedTable::LargestSureChange() const {
  if (overhead > max_record_bytes) return -1;
  return static_cast<std::int64_t>((max_record_bytes - overhead) / kMostGrowth);
}

RoutedTable& RouteCache::Find(const Subscription& subscription,
                              const std::shared_ptr<const TableSchema>& schema,
                              const Transaction& changes) {
  if (const auto found = tables_.find(schema.get()); found != tables_.end()) {
    // A table can be admitted without a change of its own.
    const bool admitted = found->second.route.left_out_for() && subscription.Tracks(schema->id);
    if (!admitted) return found->second;
  }
  RoutedTable table{schema, subscription.Plan(*schema)};
  const TablePlan& plan = table.route.plan();
  std::erase_if(versions_[schema->name], [&](const TableSchema* version) {
    RoutedTable& other = tables_.at(version);
    if (other.schema != schema && std::ranges::count(changes.schemas(), other.schema) > 0)
      return false;
    // The stream and a snapshot take turns, each with its own copy of the same schema.
    if (other.route.plan() == plan && !other.route.left_out_for())
      table.prepared = std::move(other.prepared);
    tables_.erase(version);
    return true;
  });
  if (!table.prepared) {
    // No server may learn the columns of a table that its rule does not fit.
    table.prepared =
        table.route.left_out_for() ? format_.Prepare(plan) : format_.PrepareToSend(plan);
  }
  table.max_record_bytes = output_.MaxRecordBytes(plan.topic);
  table.overhead = OverheadOf(*plan.schema) + table.prepared->extra_bytes();
  versions_[schema->name].push_back(schema.get());
  return tables_[schema.get()] = std::move(table);
}

}  // namespace vastcdc
