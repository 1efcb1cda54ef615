#include "operator/runtime/job_pool.h"

#include <algorithm>

namespace vastcdc::op {

JobPool::JobPool(Limits limits) : limits_(limits) {
  for (int i = 0; i < limits.threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
  }
}

JobPool::~JobPool() {
  {
    // Otherwise a thread that has not been stopped yet takes the place of a task that just ended.
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
  }
  for (std::jthread& thread : threads_) thread.request_stop();
}

void JobPool::Submit(Group group, Task task) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({std::move(group), std::move(task)});
  changed_.notify_one();
}

void JobPool::Serve(const std::stop_token& stop) {
  const auto can_start = [this](const Waiting& waiting) {
    if (waiting.group.slow && running_slow_ == limits_.slow) return false;
    const auto group = running_.find(waiting.group);
    return group == running_.end() || group->second < limits_.per_group;
  };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return std::ranges::any_of(waiting_, can_start); }) &&
         !stop.stop_requested()) {
    const auto next = std::ranges::find_if(waiting_, can_start);
    const Waiting taken = std::move(*next);
    waiting_.erase(next);
    ++running_[taken.group];
    if (taken.group.slow) ++running_slow_;
    lock.unlock();
    taken.task(stop);
    lock.lock();
    if (--running_[taken.group] == 0) running_.erase(taken.group);
    if (taken.group.slow) --running_slow_;
    changed_.notify_one();  // This can make room for two tasks: one of its group, and a slow one.
  }
}

}  // namespace vastcdc::op
