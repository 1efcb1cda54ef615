#include "worker/status/status_reporter.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "common/base/log.h"
#include "common/kube/encoding.h"

namespace vastcdc {
namespace {

constexpr std::string_view kFieldManager = "vastcdc-worker";
constexpr std::size_t kMostTableWarnings = 20;
constexpr Duration kReportRetry = 2s;
// A worker that fails fast must not flood the API server.
constexpr Duration kLeastReportSpacing = 200ms;
constexpr Duration kLastReportTimeout = 2s;

kube::Json IncidentJson(const Incident& incident) {
  return {{"reason", incident.reason},
          {"message", incident.message},
          {"time", kube::FormatTime(incident.time)}};
}

kube::Json CopyJson(const CopyReport& copy) {
  kube::Json json{{"tablesLeft", copy.tables_left},
                  {"rows", copy.rows},
                  {"estimatedRows", copy.estimated_rows}};
  if (!copy.table.empty()) json["table"] = copy.table;
  if (copy.seconds_left) json["secondsLeft"] = *copy.seconds_left;
  return json;
}

kube::Json ReportJson(WorkerReport report) {
  kube::Json json{{"state", NameOf(report.state)},
                  {"revision", report.revision},
                  {"reportedAt", kube::FormatTime(WallNow())},
                  {"transactions", report.transactions},
                  {"rows", report.rows},
                  {"deadLetters", report.dead_letters}};
  if (report.position) json["position"] = report.position->token;
  if (report.lag_bytes) json["lagBytes"] = *report.lag_bytes;
  if (report.lag_seconds) json["lagSeconds"] = *report.lag_seconds;
  if (!report.failures.empty()) json["failures"] = report.failures;
  if (report.table_warnings.size() > kMostTableWarnings) {
    report.table_warnings.resize(kMostTableWarnings);
  }
  if (!report.table_warnings.empty()) json["tableWarnings"] = report.table_warnings;
  if (report.snapshot) json["snapshot"] = CopyJson(*report.snapshot);
  if (!report.request_id.empty()) json["requestId"] = report.request_id;
  if (report.last_error) json["lastError"] = IncidentJson(*report.last_error);
  if (report.last_gap) json["lastGap"] = IncidentJson(*report.last_gap);
  if (const auto& change = report.last_column_change)
    json["lastColumnChange"] = IncidentJson(*change);
  if (report.last_repair) json["lastRepair"] = IncidentJson(*report.last_repair);
  if (const auto& divergence = report.divergence) {
    json["divergedTableCount"] = std::reduce(divergence->counts.begin(), divergence->counts.end());
    for (const DivergedTable& table : divergence->first) {
      json["divergedTables"].push_back(
          {{"table", table.table},
           {"reason", kDivergenceNames.at(static_cast<std::size_t>(table.reason))},
           {"message", table.message}});
    }
  }
  return json;
}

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
    client_.ApplyStatus(
        kube::kCdcPipeline,
        {{"metadata", metadata}, {"status", {{"worker", ReportJson(tracker_.Read())}}}},
        kFieldManager, call);
    failing_ = false;
  } catch (const std::exception& error) {
    if (call.stop.stop_requested() || std::exchange(failing_, true)) return;
    log::Warn("cannot report the status: {}", error.what());
  }
}

}  // namespace vastcdc
