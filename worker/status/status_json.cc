#include "worker/status/status_json.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "common/kube/encoding.h"

namespace vastcdc {
namespace {

constexpr std::size_t kMostTableWarnings = 20;

kube::Json CopyJson(const CopyReport& copy) {
  kube::Json json{{"tablesLeft", copy.tables_left},
                  {"rows", copy.rows},
                  {"estimatedRows", copy.estimated_rows}};
  if (!copy.table.empty()) json["table"] = copy.table;
  if (copy.seconds_left) json["secondsLeft"] = *copy.seconds_left;
  return json;
}

kube::Json DivergedJson(const DivergedTable& table) {
  kube::Json json{{"table", table.table},
                  {"reason", kDivergenceNames.at(static_cast<std::size_t>(table.reason))},
                  {"message", table.message}};
  if (!table.subscription.empty()) json["subscription"] = table.subscription;
  return json;
}

kube::Json SubscriptionJson(const SubscriptionReport& one) {
  kube::Json json{{"name", one.name},
                  {"state", NameOf(one.state)},
                  {"tables", one.tables},
                  {"tablesLeft", one.tables_left},
                  {"divergedTableCount", one.diverged_tables},
                  {"rows", one.rows},
                  {"deadLetters", one.dead_letters}};
  if (one.error) json["error"] = IncidentJson(*one.error);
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
      json["divergedTables"].push_back(DivergedJson(table));
    }
  }
  return json;
}

}  // namespace

kube::Json IncidentJson(const Incident& incident) {
  return {{"reason", incident.reason},
          {"message", incident.message},
          {"time", kube::FormatTime(incident.time)}};
}

kube::Json StatusJson(const WorkerReport& report) {
  kube::Json status{{"worker", ReportJson(report)}};
  for (const SubscriptionReport& one : report.subscriptions) {
    status["subscriptions"].push_back(SubscriptionJson(one));
  }
  return status;
}

}  // namespace vastcdc
