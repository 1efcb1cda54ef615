#include "worker/cli/commands.h"

#include <unistd.h>

#include <array>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/db/mysql/admin/preflight.h"
#include "common/db/postgres/admin/setup_script.h"
#include "common/spec/causes.h"
#include "worker/check/check.h"
#include "worker/checkpoint/causes.h"
#include "worker/checkpoint/config_map_backend.h"
#include "worker/checkpoint/file_backend.h"
#include "worker/cli/check_text.h"
#include "worker/cli/connectors.h"
#include "worker/cli/drain_watch.h"
#include "worker/cli/manifest_file.h"
#include "worker/cli/teardown.h"
#include "worker/cli/terminal_line.h"
#include "worker/cli/verdict_summary.h"
#include "worker/cli/verdict_text.h"
#include "worker/format/causes.h"
#include "worker/pipeline/supervisor.h"
#include "worker/sink/causes.h"
#include "worker/sink/encoding_sink.h"
#include "worker/sink/kafka/check/setup_script.h"
#include "worker/sink/kafka/exactly_once.h"
#include "worker/status/monitor.h"
#include "worker/status/status_reporter.h"

namespace vastcdc::cli {
namespace {

std::string StateDir(const Arguments& arguments) {
  if (!arguments.state_dir.empty()) return arguments.state_dir;
  if (const std::string base = GetEnv("XDG_STATE_HOME").value_or(""); !base.empty()) {
    return base + "/vastcdc";
  }
  if (const std::string home = GetEnv("HOME").value_or(""); !home.empty()) {
    return home + "/.local/state/vastcdc";
  }
  throw Error(kStateDirUnusable, "neither XDG_STATE_HOME nor HOME is set");
}

// What every command starts from.
struct Inputs : ManifestFile {
  explicit Inputs(const Arguments& arguments)
      : ManifestFile(
            LoadManifest(arguments.manifest, arguments.secrets_dir, arguments.cluster_name)),
        api(arguments.config_map.empty() ? nullptr
                                         : std::make_unique<kube::Client>(kube::LoadConfig())),
        connectors(pipeline, secrets, arguments.to_stdout) {
    log::SetLevel(pipeline.log_level);
  }

  // It makes the state folder if there is none.
  [[nodiscard]] std::unique_ptr<CheckpointBackend> OpenBackend(const Arguments& arguments) const {
    if (api) return OpenConfigMapBackend(*api, {pipeline.kube_namespace, arguments.config_map});
    return OpenFileBackend(StateDir(arguments), FileName());
  }

  // For the commands that change nothing.
  [[nodiscard]] CheckpointStore Peek(const Arguments& arguments) const {
    return CheckpointStore(api ? OpenBackend(arguments)
                               : PeekFileBackend(StateDir(arguments), FileName()));
  }

  [[nodiscard]] std::string FileName() const {
    return fmt::format("{}.{}.json", pipeline.kube_namespace, pipeline.name);
  }

  std::unique_ptr<kube::Client> api;
  ManifestConnectors connectors;
};

void Print(const std::string& text) {
  WriteAll(STDOUT_FILENO, text, "the standard output", kOutputFailed);
}

void PrintSetupScripts(Inputs& inputs, const Arguments& arguments) {
  const Pipeline& pipeline = inputs.pipeline;
  const auto family = arguments.server == "postgresql" ? db::Family::kPostgres : db::Family::kGauss;
  const std::array scripts{
      pipeline.source.engine == Engine::kMysql ? mysql::WriteSetupScript(pipeline)
                                               : db::WriteSetupScript(pipeline, family),
      kafka::WriteSetupScript(pipeline, SideTopics(pipeline, *inputs.connectors.NewFormat()))};
  Print(arguments.json ? SetupScriptsAsJson(scripts) : SetupScriptsAsText(scripts));
}

template <typename Command>
int ExitStatusOf(Command command) {
  try {
    return command();
  } catch (const Error& error) {
    log::Write(log::Level::kError, error.what());
    const Cause& cause = error.cause();
    const bool in_manifest =
        cause == kInvalidManifest || cause == kSecretUnreadable || cause == kUnknownTimeZone;
    return in_manifest ? kExitBadUsage : kExitFailed;
  }
}

}  // namespace

int Run(const Arguments& arguments) {
  HoldSignals();
  return ExitStatusOf([&] {
    Inputs inputs(arguments);
    CheckpointStore store(inputs.OpenBackend(arguments));
    StatusTracker tracker(inputs.revision);
    const DrainWatch drain([&] { return tracker.rows(); });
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
    WorkerContext context{.pipeline = inputs.pipeline,
                          .secrets = inputs.secrets,
                          .connectors = inputs.connectors,
                          .store = store,
                          .tracker = tracker,
                          .watchdog = watchdog,
                          .shutdown = drain.shutdown(),
                          .options = {.exit_when_caught_up = arguments.exit_when_caught_up,
                                      .stay_up = inputs.api && !arguments.exit_when_caught_up}};
    const TerminalLine line(tracker, arguments.to_stdout);
    Supervise(context);
    return 0;
  });
}

int Check(const Arguments& arguments) {
  return ExitStatusOf([&] {
    Inputs inputs(arguments);
    if (arguments.requirements) {
      PrintSetupScripts(inputs, arguments);
      return 0;
    }
    CheckpointStore store = inputs.Peek(arguments);
    check::Probes probes = inputs.connectors.Probes();
    if (!inputs.api)
      probes.check_state_dir = [&] { ProbeFileBackend(StateDir(arguments), inputs.FileName()); };
    const Checklist list =
        check::CheckPipeline(inputs.pipeline, inputs.secrets, inputs.connectors, store, probes);
    Print(arguments.json ? ChecklistAsJson(list) : ChecklistAsText(list));
    return list.Count(Checklist::Outcome::kFailed) == 0 ? 0 : kExitFailed;
  });
}

int Verify(const Arguments& arguments) {
  return ExitStatusOf([&] {
    const SummaryFile summary(arguments.summary_file);
    Verdict verdict;
    try {
      Inputs inputs(arguments);
      CheckpointStore store = inputs.Peek(arguments);
      verdict = vastcdc::Verify(inputs.pipeline, inputs.secrets, inputs.connectors,
                                [&] { return store.Load().progress; });
    } catch (const Error& error) {
      summary.Write(SummaryOf(error));
      throw;
    }
    Print(arguments.json ? VerdictAsJson(verdict) : VerdictAsText(verdict));
    summary.Write(SummaryOf(verdict));
    return verdict.agrees() ? 0 : kExitFailed;
  });
}

int PrintText(const std::string& text) {
  return ExitStatusOf([&] {
    Print(text);
    return 0;
  });
}

int Drop(const Arguments& arguments) {
  return ExitStatusOf([&] {
    Inputs inputs(arguments);
    CheckpointStore store(inputs.OpenBackend(arguments));
    TearDown(inputs.pipeline, *inputs.connectors.OpenSourceAdmin({}), store,
             [&](const WaitContext& wait) {
               kafka::ForgetState(inputs.pipeline, inputs.secrets, wait);
             });
    return 0;
  });
}

}  // namespace vastcdc::cli
