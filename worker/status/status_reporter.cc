#include "worker/status/status_reporter.h"

#include <nlohmann/json.hpp>

#include "common/base/log.h"
#include "worker/status/status_json.h"

namespace vastcdc {
namespace {

constexpr std::string_view kFieldManager = "vastcdc-worker";
constexpr Duration kReportRetry = 2s;
// A worker that fails fast must not flood the API server.
constexpr Duration kLeastReportSpacing = 200ms;
constexpr Duration kLastReportTimeout = 2s;

}  // namespace

StatusReporter::StatusReporter(kube::Client& client, const Pipeline& pipeline,
                               StatusTracker& tracker)
    : client_(client),
      pipeline_(pipeline),
      tracker_(tracker),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void StatusReporter::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    Report({.stop = stop});
    SleepFor(kLeastReportSpacing, stop);
    tracker_.AwaitUpdate((failing_ ? kReportRetry : kReportInterval) - kLeastReportSpacing, stop);
  }
  Report({.timeout = kLastReportTimeout});
}

void StatusReporter::Report(const kube::Call& call) {
  try {
    const kube::Json metadata{
        {"name", pipeline_.name}, {"namespace", pipeline_.kube_namespace}, {"uid", pipeline_.uid}};
    client_.ApplyStatus(kube::kCdcPipeline,
                        {{"metadata", metadata}, {"status", StatusJson(tracker_.Read())}},
                        kFieldManager, call);
    failing_ = false;
  } catch (const std::exception& error) {
    if (call.stop.stop_requested() || std::exchange(failing_, true)) return;
    log::Warn("cannot report the status: {}", error.what());
  }
}

}  // namespace vastcdc
