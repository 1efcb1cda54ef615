#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace vastcdc::op {

// Runs tasks on a fixed number of threads, oldest first. The tasks of one lane get only a few of
// the threads, so a server that hangs cannot take them all.
class JobPool {
 public:
  // It must not throw. The token is stopped when the pool is destroyed.
  using Task = std::function<void(const std::stop_token&)>;

  JobPool(int threads, int threads_per_lane);
  // Waits for the tasks that are running, and discards the rest.
  ~JobPool();

  void Submit(std::string lane, Task task);

 private:
  struct Waiting {
    std::string lane;
    Task task;
  };

  void Serve(const std::stop_token& stop);

  const int threads_per_lane_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Waiting> waiting_;
  std::map<std::string, int> running_;  // By lane; never zero.
  std::vector<std::jthread> threads_;
};

}  // namespace vastcdc::op
