#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "common/state/progress.h"

namespace vastcdc::kafka {

// Finds the progress up to which every record is acknowledged, though partitions answer in any
// order. Records are counted in two batches: one is sealed and drains while the other fills.
class AckWindow {
 public:
  // The count of unacknowledged records that the next record belongs to.
  [[nodiscard]] std::uint64_t& counter() { return counts_[filling_]; }
  void Mark(const Progress& progress) { latest_ = progress; }

  [[nodiscard]] std::optional<Progress> TakeDurable();
  [[nodiscard]] bool has_mark() const { return sealed_ || latest_; }

 private:
  std::array<std::uint64_t, 2> counts_{};
  std::size_t filling_ = 0;
  std::optional<Progress> sealed_;
  std::optional<Progress> latest_;
};

}  // namespace vastcdc::kafka
