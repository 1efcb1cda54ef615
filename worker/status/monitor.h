#pragma once

#include "common/base/watchdog.h"
#include "common/metrics/server.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// The worker's metrics and probes, read from the tracker when they are asked for. Make it on the
// pipeline thread, whose turns it watches.
class WorkerMonitor : public metrics::Subject {
 public:
  // `pipeline` is NAMESPACE/NAME. The tracker must outlive it.
  WorkerMonitor(std::string pipeline, const StatusTracker& tracker, Duration stuck_after)
      : pipeline_(std::move(pipeline)), tracker_(tracker), stuck_after_(stuck_after) {}

  [[nodiscard]] metrics::Page Measure() const override;
  [[nodiscard]] std::optional<std::string> WhyStuck() const override;
  [[nodiscard]] std::optional<std::string> WhyUnready() const override;

 private:
  std::string pipeline_;
  const StatusTracker& tracker_;
  Duration stuck_after_;
  Watchdog watchdog_;
};

}  // namespace vastcdc
