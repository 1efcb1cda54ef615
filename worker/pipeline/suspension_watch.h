#pragma once

#include <atomic>

#include "worker/pipeline/committer.h"
#include "worker/pipeline/subscription_start.h"

namespace vastcdc {

// On a thread of its own, it tries now and then whether a suspended subscription could start. Its
// arguments must outlive it.
class SuspensionWatch {
 public:
  SuspensionWatch(WorkerContext& context, const Roster& roster, const Committer& committer,
                  const ExecutorFactory& new_executor);
  ~SuspensionWatch() { stop_.request_stop(); }

  [[nodiscard]] bool one_can_start() const { return one_can_start_; }

 private:
  Instant Tick(Instant now);
  void Try(const Pipeline& subscription, Instant now);

  WorkerContext& context_;
  const Roster& roster_;
  const Committer& committer_;
  std::stop_source stop_;
  std::atomic<bool> one_can_start_ = false;
  std::unique_ptr<Executor> executor_;
};

}  // namespace vastcdc
