#pragma once

#include <future>
#include <memory>
#include <optional>

#include "common/base/executor.h"
#include "worker/source/source.h"

namespace vastcdc::snapshot {

// What a reader's jobs work with. Only they touch it.
struct Session {
  std::unique_ptr<SnapshotReader> source;
  std::unique_ptr<ReadView> view;
  std::unique_ptr<TableScan> scan;

  // False once the view has yielded its locks, as it does now if someone waits for them.
  [[nodiscard]] bool CanRead() const { return view && !view->YieldLocks(); }
  void CloseView() {
    scan.reset();
    view.reset();
  }
};

// A connection to the source on a thread of its own. Between jobs it keeps its view out of the
// application's way, however long the dispatcher is held up.
class Reader {
 public:
  Reader(const Source& source, const ExecutorFactory& new_executor);
  ~Reader() { stop_.request_stop(); }

  // The job gets the Session. Jobs run in order.
  template <typename Job>
  auto Run(Job job) {
    using Result = std::invoke_result_t<Job, Session&>;
    auto task = std::make_shared<std::packaged_task<Result()>>([this, job = std::move(job)] {
      used_ = true;
      if (failure_) std::rethrow_exception(failure_);
      return job(session_);
    });
    std::future<Result> result = task->get_future();
    executor_->Post([task] { (*task)(); });
    return result;
  }

 private:
  Instant Tick(Instant now);

  std::stop_source stop_;
  Session session_;
  bool used_ = false;
  Instant idle_since_;
  std::exception_ptr failure_;
  std::unique_ptr<Executor> executor_;
};

// A job's result, once, or what it threw. It does not wait.
template <typename Result>
std::optional<Result> TakeIfReady(std::future<Result>& job) {
  if (!job.valid() || job.wait_for(0s) != std::future_status::ready) return std::nullopt;
  return job.get();
}

}  // namespace vastcdc::snapshot
