#pragma once

#include <compare>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace vastcdc::op {

// Runs tasks on a fixed number of threads, oldest first. The tasks of one group get only a few of
// the threads, so a server that hangs cannot take them all. Nor can all slow groups together.
class JobPool {
 public:
  // It must not throw. The token is stopped when the pool is destroyed.
  using Task = std::function<void(const std::stop_token&)>;

  struct Group {
    std::string name;
    bool slow = false;  // A slow group is separate from the other group of its name.

    friend auto operator<=>(const Group&, const Group&) = default;
  };

  // Each is a number of threads.
  struct Limits {
    int threads;
    int per_group;
    int slow;
  };

  explicit JobPool(Limits limits);
  // Waits for the tasks that are running, and discards the rest.
  ~JobPool();

  void Submit(Group group, Task task);

 private:
  struct Waiting {
    Group group;
    Task task;
  };

  void Serve(const std::stop_token& stop);

  const Limits limits_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Waiting> waiting_;
  std::map<Group, int> running_;  // Never zero.
  int running_slow_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace vastcdc::op
