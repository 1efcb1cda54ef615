#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "worker/source/postgres/decoding/xid.h"

namespace vastcdc::postgres {

// The transactions that the stream has passed. These plugins show the commit of DDL too, so this
// tells whether a row of the catalog was already true. It never shows a subtransaction's id.
class CommitMemory {
 public:
  void Note(std::uint64_t xid) {
    const auto low = static_cast<std::uint32_t>(xid);
    if (!first_) first_ = low;
    if (asked_for_.size() > kMostAskedFor) asked_for_.clear();
    recent_.resize(kRecent);
    recent_[low % kRecent] = low;
  }

  // If not, it is yet to come, or is a subtransaction, or passed long ago.
  [[nodiscard]] bool Saw(std::uint32_t xid) {
    if (first_ && xid != 0 && recent_[xid % kRecent] == xid) asked_for_.insert(xid);
    return asked_for_.contains(xid);
  }

  // Whether it began before the first that was seen.
  [[nodiscard]] bool IsOlder(std::uint32_t xid) const { return first_ && Precedes(xid, *first_); }

 private:
  static constexpr std::size_t kRecent = 1U << 18U;
  static constexpr std::size_t kMostAskedFor = 100'000;

  std::optional<std::uint32_t> first_;
  std::vector<std::uint32_t> recent_;
  std::set<std::uint32_t> asked_for_;  // So that an answer lasts.
};

}  // namespace vastcdc::postgres
