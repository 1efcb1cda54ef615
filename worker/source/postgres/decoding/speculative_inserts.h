#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "worker/model/transaction.h"

namespace vastcdc::postgres {

// openGauss's REPLACE tries its insert, and takes it back on a conflict. On a Ustore table,
// decoding misses the taking back. So the new row comes before each delete of a row in its way, and
// twice after the last. No real transaction inserts one key twice in a row, which gives the series
// away.
class SpeculativeInserts {
 public:
  explicit SpeculativeInserts(SpoolLimits limits) : real_(std::move(limits)) {}

  // For each change of a transaction, with its place in that.
  void Note(const Change& change, std::uint64_t place);
  // The transaction without them. It lasts until the next call, and the next note starts anew.
  [[nodiscard]] const Transaction& Remove(const Transaction& transaction);

 private:
  // The series so far: an insert, then deletes that alternate with the same insert.
  struct Series {
    std::uint32_t table = 0;
    std::size_t row_hash = 0;
    std::string key;
    std::uint64_t first = 0;
    std::uint64_t last = 0;  // Of its last change.
  };

  Series series_;
  std::string key_;
  std::vector<bool> speculative_;  // By place, up to the last that is.
  Transaction real_;
};

}  // namespace vastcdc::postgres
