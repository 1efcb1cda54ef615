#pragma once

#include <algorithm>
#include <deque>
#include <utility>

namespace vastcdc::snapshot {

// The readers that the snapshotters of all subscriptions may have together. They get them in the
// order in which they asked. For one thread.
class ReaderBudget {
 public:
  using Asker = const void*;

  explicit ReaderBudget(std::size_t readers) : free_(readers) {}

  // If not, the asker waits until it asks again with success, or withdraws.
  [[nodiscard]] bool Take(Asker asker) {
    const auto place = std::ranges::find(waiting_, asker) - waiting_.begin();
    if (place == std::ssize(waiting_)) waiting_.push_back(asker);
    if (std::cmp_greater_equal(place, free_)) return false;
    Withdraw(asker);
    --free_;
    return true;
  }
  void Withdraw(Asker asker) { std::erase(waiting_, asker); }
  void GiveBack() { ++free_; }
  // Whether another waits for more than is free.
  [[nodiscard]] bool IsWantedFrom(Asker holder) const {
    return waiting_.size() - std::ranges::count(waiting_, holder) > free_;
  }

 private:
  std::size_t free_;
  std::deque<Asker> waiting_;
};

}  // namespace vastcdc::snapshot
