#include "worker/cli/commands.h"

#include <unistd.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/db/mysql/admin/preflight.h"
#include "common/db/postgres/admin/setup_script.h"
#include "common/spec/causes.h"
#include "common/state/source_in_effect.h"
#include "worker/check/check.h"
#include "worker/check/next_source.h"
#include "worker/checkpoint/causes.h"
#include "worker/checkpoint/config_map_backend.h"
#include "worker/checkpoint/file_backend.h"
#include "worker/cli/check_text.h"
#include "worker/cli/drain_watch.h"
#include "worker/cli/fix_handover.h"
#include "worker/cli/manifest_file.h"
#include "worker/cli/sources.h"
#include "worker/cli/teardown.h"
#include "worker/cli/terminal_line.h"
#include "worker/cli/verdict_summary.h"
#include "worker/cli/verdict_text.h"
#include "worker/format/causes.h"
#include "worker/handover/handover.h"
#include "worker/handover/idle_log.h"
#include "worker/handover/row_comparison.h"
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
        sources(pipeline, secrets, arguments.to_stdout) {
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

  [[nodiscard]] OneSource& InEffect(CheckpointStore& store) {
    const bool on_next = sources.next && IsOnNextSource(pipeline, store.Load().handover);
    return on_next ? *sources.next : sources.first;
  }

  // Throws unless a Handover is still to come.
  [[nodiscard]] const handover::Sides& SidesBeforeHandover(CheckpointStore& store) {
    if (!sources.sides) throw Error(kInvalidManifest, "spec.nextSource: is required. Add it.");
    if (&InEffect(store) == &sources.first) return *sources.sides;
    throw Error(kInvalidManifest,
                "spec.nextSource: is in effect already. Move it to spec.source, and name another.");
  }

  std::unique_ptr<kube::Client> api;
  Sources sources;
};

void Print(const std::string& text) {
  WriteAll(STDOUT_FILENO, text, "the standard output", kOutputFailed);
}

void PrintSetupScripts(Inputs& inputs, const Arguments& arguments) {
  const Pipeline& pipeline = inputs.pipeline;
  const auto family = arguments.server == "postgresql" ? db::Family::kPostgres : db::Family::kGauss;
  const auto script_of = [&](const Pipeline& one) {
    return one.source.engine == Engine::kMysql ? mysql::WriteSetupScript(one)
                                               : db::WriteSetupScript(one, family);
  };
  std::vector<SetupScript> scripts{script_of(pipeline)};
  if (pipeline.next) scripts.push_back(script_of(*pipeline.next));
  TopicOwners side_topics;
  for (const Pipeline* one : SubscriptionsOf(pipeline)) {
    for (const std::string& topic :
         SideTopics(*one, *inputs.sources.first.connectors.NewFormat(*one)))
      side_topics[topic] = one;
  }
  scripts.push_back(kafka::WriteSetupScript(pipeline, side_topics));
  Print(arguments.json ? SetupScriptsAsJson(scripts) : SetupScriptsAsText(scripts));
}

template <typename Command>
int ExitStatusOf(Command command) {
  try {
    return command();
  } catch (const Error& error) {
    log::Write(log::Level::kError, error.what());
    const Cause& cause = error.cause();
    const bool in_manifest = cause == kInvalidManifest || cause == kSecretUnreadable ||
                             cause == kUnknownTimeZone || cause == kUnknownSubscription;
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
    const WorkerContext context{
        .pipeline = inputs.pipeline,
        .secrets = inputs.secrets,
        .connectors = inputs.sources.first.connectors,
        .store = store,
        .tracker = tracker,
        .watchdog = watchdog,
        .shutdown = drain.shutdown(),
        .options = {.exit_when_caught_up = arguments.exit_when_caught_up,
                    .stay_up = inputs.api && !arguments.exit_when_caught_up}};
    const TerminalLine line(tracker, arguments.to_stdout);
    const auto& sides = inputs.sources.sides;
    handover::SuperviseSources(context, sides ? &*sides : nullptr);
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
    if (arguments.fix_handover) {
      const FixedManifest fixed =
          FixHandover(arguments, inputs.SidesBeforeHandover(store), store.Load());
      Print(fixed.text);
      return fixed.is_ready ? 0 : kExitFailed;
    }
    OneSource& source = inputs.InEffect(store);
    check::Probes probes = source.connectors.Probes();
    if (!inputs.api)
      probes.check_state_dir = [&] { ProbeFileBackend(StateDir(arguments), inputs.FileName()); };
    Checklist list =
        check::CheckPipeline(source.pipeline, inputs.secrets, source.connectors, store, probes);
    if (Sources& both = inputs.sources; both.next && &source == &both.first) {
      check::CheckNextSource(list, *both.sides, both.next->connectors.Probes(), store.Load());
    }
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
      OneSource& source = inputs.InEffect(store);
      verdict = arguments.next_source
                    ? handover::CompareSources(inputs.SidesBeforeHandover(store), store.Load())
                    : vastcdc::Verify(
                          source.pipeline, inputs.secrets, source.connectors,
                          [&] { return store.Load().progress; }, arguments.subscription);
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
    Sources& both = inputs.sources;
    OneSource& source = inputs.InEffect(store);
    const bool has_idle_log =
        both.next && FindIdleLog(inputs.pipeline, store.Load().handover) != nullptr;
    TearDown(source.pipeline, *source.connectors.OpenSourceAdmin({}), store,
             [&](const WaitContext& wait) {
               kafka::ForgetState(inputs.pipeline, inputs.secrets, wait);
             });
    if (!has_idle_log) return 0;
    OneSource& idle = &source == &both.first ? *both.next : both.first;
    if (const auto left = handover::ReleaseLog(idle.pipeline, idle.connectors, {}))
      throw Error(*left);
    return 0;
  });
}

}  // namespace vastcdc::cli
