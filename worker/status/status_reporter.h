#pragma once

#include <thread>

#include "common/kube/client.h"
#include "common/spec/pipeline.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// Keeps status.worker of the pipeline's resource up to date, from a thread of its own, so that the
// API server holds up nothing else. Its arguments must outlive it.
class StatusReporter {
 public:
  StatusReporter(kube::Client& client, const Pipeline& pipeline, StatusTracker& tracker);

 private:
  void Run(const std::stop_token& stop);
  void Report(const kube::Call& call);

  kube::Client& client_;
  const Pipeline& pipeline_;
  StatusTracker& tracker_;
  bool failing_ = false;
  std::jthread thread_;
};

}  // namespace vastcdc
