#pragma once

#include <span>
#include <vector>

#include "common/spec/subscriptions.h"
#include "common/state/name_history.h"

namespace vastcdc {

// The rules that apply to one table in one subscription. They borrow from its pipeline.
struct TableRules {
  // `history` may be null.
  TableRules(const Pipeline& subscription, const TableName& name, const NameHistory* history);
  TableRules() = default;

  // Those of the table's name, or null. For `default`, the top level's rule is its own.
  const TableRule* own = nullptr;
  const TableRule* top = nullptr;
  // All that hide columns or rows of it, by any of its names. The top level's come first.
  std::vector<const TableRule*> hiding;
  std::size_t of_top = 0;  // How many those are.

  [[nodiscard]] std::span<const TableRule* const> own_hiding() const {
    return std::span(hiding).subspan(of_top);
  }

  // It changes with the rows that the filters pass. Zero without any.
  [[nodiscard]] std::uint32_t FilterDigest() const;
};

[[nodiscard]] bool FiltersRows(std::span<const TableRule* const> rules);
[[nodiscard]] bool HidesColumns(std::span<const TableRule* const> rules);

}  // namespace vastcdc
