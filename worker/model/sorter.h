#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/wait_context.h"
#include "worker/model/spool.h"

namespace vastcdc {

// Sorts any number of byte strings in the memory and the disk space of its limits.
class Sorter {
 public:
  using Visitor = std::function<void(std::string_view)>;

  Sorter(SpoolLimits limits, WaitContext wait)
      : limits_(std::move(limits)), wait_(std::move(wait)) {}

  // Throws SpillFailed or ComparisonTooLarge.
  void Add(std::string_view item);
  // Once, after the last Add.
  void Drain(const Visitor& visit);

 private:
  struct Slice {
    std::uint32_t start;
    std::uint32_t size;
  };

  void DrainMemory(const Visitor& visit);
  void Spill();
  void MergeRuns(const Visitor& visit);
  [[nodiscard]] Spool NewRun() const;

  SpoolLimits limits_;
  WaitContext wait_;
  std::string memory_;
  std::vector<Slice> slices_;
  std::deque<Spool> runs_;
  std::uint64_t spilled_bytes_ = 0;
};

}  // namespace vastcdc
