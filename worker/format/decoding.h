#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "worker/model/change.h"
#include "worker/model/table_plan.h"

// What the decoders of all formats need.
namespace vastcdc {

// A column's value in a message.
struct Member {
  std::string_view name;
  Value value;
};

// Null or formatted, from a JSON value's own text, so that a resync can send the very bytes again.
[[nodiscard]] Value ValueOfToken(std::string_view token);

// Puts each member at its column's place in `row`. Those of columns that are gone are left out.
void PlaceMembers(const TableSchema& schema, std::span<const Member> members,
                  std::vector<Value>& row);

class PlanIndex {
 public:
  explicit PlanIndex(std::vector<TablePlan> plans);

  [[nodiscard]] std::optional<std::size_t> Find(std::string_view topic, std::string_view schema,
                                                std::string_view table) const;
  [[nodiscard]] const TablePlan& operator[](std::size_t place) const { return plans_[place]; }

 private:
  const std::vector<TablePlan> plans_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> places_;
};

}  // namespace vastcdc
