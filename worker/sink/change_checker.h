#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "worker/sink/route_cache.h"

namespace vastcdc {

// One change on its way to one subscription.
struct RoutedChange {
  const RoutedTable& table;
  const Change& source;
  Change shown;  // In terms of the table's plan.
  const ChangeContext& context;
  std::string_view commit;  // As in Position::Describe.
};

// Finds why a change cannot be sent. The encoder must outlive it.
class ChangeChecker {
 public:
  explicit ChangeChecker(Encoder& encoder) : encoder_(encoder) {}

  // Whatever its size.
  [[nodiscard]] std::optional<Error> CheckValues(const RoutedChange& change);
  // For one whose values have passed. Unless they are too large, it leaves the change's records in
  // `records`, as Encoder::Encode does. A repair may lose old values to make them fit.
  [[nodiscard]] std::optional<Error> EncodeToFit(RoutedChange& change,
                                                 std::span<const Record>& records);

 private:
  Encoder& encoder_;
  std::vector<Value> trimmed_;  // The old row of a repair that did not fit.
};

}  // namespace vastcdc
