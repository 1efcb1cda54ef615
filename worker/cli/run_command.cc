#include <thread>

#include "common/base/log.h"
#include "worker/cli/allocator.h"
#include "worker/cli/commands.h"
#include "worker/cli/drain_watch.h"
#include "worker/cli/inputs.h"
#include "worker/cli/reload_watch.h"
#include "worker/cli/terminal_line.h"
#include "worker/handover/handover.h"
#include "worker/status/monitor.h"
#include "worker/status/report_file.h"
#include "worker/status/status_reporter.h"

namespace vastcdc::cli {
namespace {

// What outlives a reload.
struct Process {
  const Arguments& arguments;
  CheckpointStore& store;
  StatusTracker& tracker;
  Watchdog& watchdog;
  ReloadWatch& reloads;
};

// Returns the manifest to go on with, if the stream was ended for one.
std::optional<ManifestFile> StreamUntilReload(const ManifestFile& manifest,
                                              const Process& process) {
  const Arguments& arguments = process.arguments;
  Sources sources(manifest.pipeline, manifest.secrets, arguments.to_stdout);
  const WorkerContext context{
      .pipeline = manifest.pipeline,
      .secrets = manifest.secrets,
      .connectors = sources.first.connectors,
      .store = process.store,
      .tracker = process.tracker,
      .watchdog = process.watchdog,
      .shutdown = process.reloads.end_of_stream(),
      .options = {.exit_when_caught_up = arguments.exit_when_caught_up,
                  .stay_up = !arguments.config_map.empty() && !arguments.exit_when_caught_up}};
  try {
    handover::SuperviseSources(context, sources.sides ? &*sources.sides : nullptr);
  } catch (const Error& error) {
    // The new manifest may be the cure.
    std::optional<ManifestFile> next = process.reloads.Take();
    if (!next) throw;
    log::Warn("{}", error.what());
    return next;
  }
  return process.reloads.Take();
}

}  // namespace

int Run(const Arguments& arguments) {
  HoldSignals(Signals::kStop);
  HoldSignals(Signals::kReload);
  return ExitStatusOf([&] {
    const Inputs inputs(arguments);
    CheckpointStore store(inputs.OpenBackend(arguments));
    StatusTracker tracker(inputs.revision);
    const DrainWatch drain([&] { return tracker.rows(); });
    const std::jthread trimmer(KeepTrimmingHeap);
    Watchdog watchdog;
    const WorkerMonitor monitor(inputs.pipeline.kube_namespace + "/" + inputs.pipeline.name,
                                tracker, watchdog,
                                std::chrono::seconds(arguments.stuck_after_seconds));
    std::optional<metrics::Server> server;
    if (!arguments.metrics_address.empty()) server.emplace(arguments.metrics_address, monitor);
    std::optional<StatusReporter> reporter;
    if (inputs.api && !inputs.pipeline.uid.empty()) {
      reporter.emplace(*inputs.api, inputs.pipeline, tracker);
    }
    std::optional<ReportWriter> report;
    if (!inputs.api) report.emplace(inputs.CheckpointPath(arguments), tracker);
    const TerminalLine line(tracker, arguments.to_stdout);
    ReloadWatch reloads(arguments, inputs, tracker, drain.shutdown());

    const Process process{arguments, store, tracker, watchdog, reloads};
    std::optional<ManifestFile> next = StreamUntilReload(inputs, process);
    while (next) {
      log::Info("starting anew with the reloaded manifest");
      log::SetLevel(next->pipeline.log_level);
      tracker.NoteReload(next->revision);
      next = StreamUntilReload(*next, process);
    }
    return 0;
  });
}

}  // namespace vastcdc::cli
