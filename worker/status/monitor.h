#pragma once

#include "common/base/watchdog.h"
#include "common/metrics/server.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// The worker's metrics and probes, read from the tracker when they are asked for.
class WorkerMonitor : public metrics::Subject {
 public:
  // `pipeline` is NAMESPACE/NAME. `watchdog` is the pipeline thread's. It and the tracker must
  // outlive the monitor.
  WorkerMonitor(std::string pipeline, const StatusTracker& tracker, const Watchdog& watchdog,
                Duration stuck_after)
      : pipeline_(std::move(pipeline)),
        tracker_(tracker),
        watchdog_(watchdog),
        stuck_after_(stuck_after) {}

  [[nodiscard]] metrics::Page Measure() const override;
  [[nodiscard]] std::optional<std::string> WhyStuck() const override;
  [[nodiscard]] std::optional<std::string> WhyUnready() const override;

 private:
  std::string pipeline_;
  const StatusTracker& tracker_;
  const Watchdog& watchdog_;
  Duration stuck_after_;
};

}  // namespace vastcdc
