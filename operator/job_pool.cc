#include "operator/job_pool.h"

#include <algorithm>

namespace vastcdc::op {

JobPool::JobPool(int threads, int threads_per_lane) : threads_per_lane_(threads_per_lane) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
  }
}

JobPool::~JobPool() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void JobPool::Submit(std::string lane, Task task) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({std::move(lane), std::move(task)});
  changed_.notify_one();
}

void JobPool::Serve(const std::stop_token& stop) {
  const auto has_room = [this](const Waiting& waiting) {
    const auto lane = running_.find(waiting.lane);
    return lane == running_.end() || lane->second < threads_per_lane_;
  };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return std::ranges::any_of(waiting_, has_room); }) &&
         !stop.stop_requested()) {
    const auto next = std::ranges::find_if(waiting_, has_room);
    const Waiting taken = std::move(*next);
    waiting_.erase(next);
    ++running_[taken.lane];
    lock.unlock();
    taken.task(stop);
    lock.lock();
    if (--running_[taken.lane] == 0) running_.erase(taken.lane);
  }
}

}  // namespace vastcdc::op
