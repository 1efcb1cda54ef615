#pragma once

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <vector>

#include "worker/sink/subscription_writer.h"

namespace vastcdc {

// The subscriptions that get one version of a table. It finds those that filter by In through a
// hash index, so a row costs the same however many others there are. For one thread.
class TableFanout {
 public:
  explicit TableFanout(std::vector<Target> targets);

  // Whether a change of the transaction could stop the pipeline for its size, or for its values.
  [[nodiscard]] bool MayBeLarge(const Transaction& changes) const {
    return std::cmp_greater(changes.largest_change_bytes(), largest_sure_change_);
  }
  [[nodiscard]] bool MayRefuse(const Transaction& changes) const {
    return can_refuse_ || changes.has_row_error() || (filters_ && changes.has_unknown_values());
  }

  // Visits, once each, at least the targets whose filters pass either row of the change.
  template <typename Visit>
  void ForEach(const Change& change, Visit visit) {
    for (const std::size_t place : unindexed_) visit(targets_[place]);
    for (Index& index : indexes_) {
      const Places& was = Find(index, change, change.before);
      const Places& is = Find(index, change, change.after);
      for (const std::size_t place : was) visit(targets_[place]);
      if (&is == &was) continue;
      for (const std::size_t place : is) {
        if (!std::ranges::binary_search(was, place)) visit(targets_[place]);
      }
    }
  }

 private:
  using Places = std::vector<std::size_t>;  // In `targets_`, rising.

  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  struct Index {
    std::size_t column = 0;
    const ColumnType* type = nullptr;
    Places all;
    std::unordered_map<std::string, Places, KeyHash, std::equal_to<>> by_key;
  };

  void AddToIndex(std::size_t place, const RowFilter::Test& test);
  [[nodiscard]] const Places& Find(const Index& index, const Change& change, RowView row);

  std::vector<Target> targets_;
  Places unindexed_;
  std::vector<Index> indexes_;
  std::int64_t largest_sure_change_ = std::numeric_limits<std::int64_t>::max();
  bool can_refuse_ = false;
  bool filters_ = false;
  std::string buffer_;
};

}  // namespace vastcdc
