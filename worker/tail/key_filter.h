#pragma once

#include <string>
#include <vector>

#include "common/state/schema.h"
#include "worker/tail/delivery.h"

namespace vastcdc::tail {

// A key as people type it: 1234, id=1234, 7,1234 or tenant=7,id=1234. A value can have commas and
// equal signs of its own, so each reading of the text is tried.
class KeyFilter {
 public:
  explicit KeyFilter(std::string_view text);

  // By its key or its old key. A named column need not be of the key. `table` may be null; it tells
  // how Debezium writes a date or a decimal.
  [[nodiscard]] bool Matches(const Delivery& delivery, const TableSchema* table) const;

 private:
  struct Term {
    std::string column;  // In lower case. Empty if it is not named.
    std::string value;
  };
  using Reading = std::vector<Term>;

  [[nodiscard]] static bool Fits(const Reading& reading, const JsonMembers& key,
                                 const JsonMembers& row, const TableSchema* table);

  std::vector<Reading> readings_;
};

}  // namespace vastcdc::tail
