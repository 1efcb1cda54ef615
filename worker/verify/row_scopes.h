#pragma once

#include <string>
#include <vector>

#include "worker/source/snapshot_reader.h"
#include "worker/subscription/subscription.h"
#include "worker/verify/entry.h"

namespace vastcdc::verify {

// The table's repair, or else one of all its rows.
[[nodiscard]] Repair RepairOf(const Subscription& subscription, TableId table);

// Tells which rows of a table are in the scopes of its repair.
class RowScopes {
 public:
  RowScopes(const Subscription& subscription, const TableSchema& schema, const Route& route);

  // The row has the source's columns.
  [[nodiscard]] InScope Of(RowView row, const RowOrigin& origin) const;
  [[nodiscard]] const Repair& repair() const { return repair_; }
  // As Entry::marks.
  [[nodiscard]] const std::string& new_columns() const { return marks_; }

 private:
  Repair repair_;
  Horizon streamed_since_ = 0;  // The topic never had older rows.
  std::vector<std::size_t> new_columns_;
  std::string marks_;
};

}  // namespace vastcdc::verify
