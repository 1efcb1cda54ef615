#include <nlohmann/json.hpp>

#include "worker/cli/commands.h"
#include "worker/cli/inputs.h"
#include "worker/cli/overview_text.h"
#include "worker/overview/overview.h"
#include "worker/status/report_file.h"

namespace vastcdc::cli {
namespace {

void FindReport(const Inputs& inputs, const Arguments& arguments, overview::Evidence& evidence) {
  evidence.status = inputs.saved_status;
  if (inputs.api) {
    evidence.Try("The resource's status", [&] {
      const Pipeline& pipeline = inputs.pipeline;
      try {
        const auto resource =
            inputs.api->Get(kube::kCdcPipeline, {pipeline.kube_namespace, pipeline.name});
        if (resource) evidence.status = resource->value("status", kube::Json()).dump();
      } catch (const Error&) {
        // A worker's pod may not read its resource, so that is piped in.
        if (inputs.saved_status.empty()) throw;
      }
    });
    return;
  }
  evidence.Try("The worker's report", [&] {
    const SavedReport report = ReadReport(inputs.CheckpointPath(arguments));
    if (!report.text && !report.writer_lives) return;
    evidence.status = report.text.value_or("");
    evidence.writer_lives = report.writer_lives;
  });
}

int ExitStatusOfSummary(const kube::Json& summary) {
  const std::string state = kube::TextAt(summary, {"state"});
  if (state == "Unknown") return kExitStateUnknown;
  if (state != "Streaming") return kExitFailed;
  return summary.at("problems").empty() ? 0 : kExitNeedsAttention;
}

}  // namespace

int Status(const Arguments& arguments) {
  return ExitStatusOf([&] {
    Inputs inputs(arguments);
    overview::Evidence evidence{.revision = inputs.revision};
    // After a handover, only the checkpoint or the operator can tell which source is in effect.
    const auto saved = kube::Json::parse(inputs.saved_status, nullptr, /*allow_exceptions=*/false);
    const kube::Json* on_next = kube::FieldAt(saved, {"source", "isNextSource"});
    Sources& both = inputs.sources;
    OneSource* source =
        both.next && on_next != nullptr && *on_next == true ? &*both.next : &both.first;
    evidence.Try("The checkpoint", [&] {
      CheckpointStore store = inputs.Peek(arguments);
      evidence.checkpoint = store.Load();
      if (!IsBlank(*evidence.checkpoint)) source = &inputs.InEffect(store);
    });
    evidence.AskDatabase(source->pipeline, source->connectors);
    FindReport(inputs, arguments, evidence);  // Last, since the database can take long.

    const kube::Json summary = overview::Summarize(source->pipeline, evidence, WallNow());
    const int failed = PrintText(
        arguments.json ? summary.dump(2, ' ', true, kube::Json::error_handler_t::replace) + "\n"
                       : OverviewAsText(summary));
    return failed != 0 ? failed : ExitStatusOfSummary(summary);
  });
}

}  // namespace vastcdc::cli
