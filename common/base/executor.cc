#include "common/base/executor.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace vastcdc {
namespace {

class ThreadExecutor : public Executor {
 public:
  explicit ThreadExecutor(Tick tick)
      : tick_(std::move(tick)), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  void Post(std::function<void()> job) override {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    posted_.notify_one();
  }

 private:
  void Run(const std::stop_token& stop) {
    for (Instant due; !stop.stop_requested();) {
      if (const Instant now = Now(); now >= due) due = tick_(now);
      std::unique_lock lock(mutex_);
      const bool has_job = posted_.wait_until(lock, stop, due, [this] { return !jobs_.empty(); });
      if (!has_job || stop.stop_requested()) continue;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
    }
  }

  Tick tick_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> jobs_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Executor> NewThreadExecutor(Executor::Tick tick) {
  return std::make_unique<ThreadExecutor>(std::move(tick));
}

}  // namespace vastcdc
