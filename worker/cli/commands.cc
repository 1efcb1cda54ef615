#include "worker/cli/commands.h"

#include <unistd.h>

#include "common/base/file.h"
#include "common/db/mysql/admin/preflight.h"
#include "common/db/postgres/admin/setup_script.h"
#include "common/state/source_in_effect.h"
#include "worker/check/check.h"
#include "worker/check/next_source.h"
#include "worker/checkpoint/file_backend.h"
#include "worker/cli/check_text.h"
#include "worker/cli/fix_handover.h"
#include "worker/cli/inputs.h"
#include "worker/cli/teardown.h"
#include "worker/cli/verdict_summary.h"
#include "worker/cli/verdict_text.h"
#include "worker/handover/handover.h"
#include "worker/handover/idle_log.h"
#include "worker/handover/row_comparison.h"
#include "worker/sink/causes.h"
#include "worker/sink/kafka/check/setup_script.h"
#include "worker/sink/kafka/exactly_once.h"
#include "worker/sink/side_topics.h"
#include "worker/status/report_file.h"

namespace vastcdc::cli {
namespace {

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

}  // namespace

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
    if (!inputs.api) RemoveReport(inputs.CheckpointPath(arguments));
    if (!has_idle_log) return 0;
    OneSource& idle = &source == &both.first ? *both.next : both.first;
    if (const auto left = handover::ReleaseLog(idle.pipeline, idle.connectors, {}))
      throw Error(*left);
    return 0;
  });
}

}  // namespace vastcdc::cli
