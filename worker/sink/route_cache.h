#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "worker/format/format.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {

// What it takes to send the changes of one version of a table to one subscription.
struct RoutedTable {
  std::shared_ptr<const TableSchema> schema;  // The source's.
  Route route;
  std::unique_ptr<const PreparedTable> prepared;
  std::size_t max_record_bytes = 0;
  std::size_t overhead = 0;  // The most that a record needs besides its values.

  // Up to this size, the records of a change fit whatever its values are. Negative if none surely
  // do.
  [[nodiscard]] std::int64_t LargestSureChange() const;
};

// The tables of one subscription, across its revisions. Its arguments must outlive it.
class RouteCache {
 public:
  RouteCache(const Format& format, RecordOutput& output) : format_(format), output_(output) {}

  // For one of the schemas of `changes`. It opens the table's topic, and forgets the versions of
  // the table that `changes` lacks. Throws what planning, preparing and opening throw.
  [[nodiscard]] RoutedTable& Find(const Subscription& subscription,
                                  const std::shared_ptr<const TableSchema>& schema,
                                  const Transaction& changes);

 private:
  const Format& format_;
  RecordOutput& output_;
  std::unordered_map<const TableSchema*, RoutedTable> tables_;
  std::map<TableName, std::vector<const TableSchema*>> versions_;  // The keys of those.
};

}  // namespace vastcdc
