#include "worker/overview/overview.h"

#include <nlohmann/json.hpp>

#include "common/kube/encoding.h"
#include "worker/status/status_json.h"

namespace vastcdc::overview {
namespace {

using kube::FieldAt;
using kube::IntegerAt;
using kube::Json;
using kube::TextAt;

constexpr Duration kStaleAfter = 3 * kReportInterval;
constexpr Duration kStillAfter = 5s;
constexpr std::int64_t kRowsOfLargeTransaction = 10'000;
// An idle server keeps a little WAL unflushed for many seconds, and no stream can pass that.
constexpr std::int64_t kLeastTellingLag = 1 << 20;

struct Standing {
  std::string state;
  std::string why;
  bool is_current = false;  // The report says how things are now.
};

Standing StandingOf(const Json& status, const Evidence& evidence, WallTime now) {
  const std::string reported = TextAt(status, {"worker", "state"});
  const std::string when = TextAt(status, {"worker", "reportedAt"});
  const auto time = kube::ParseTime(when);
  const bool is_fresh = time && now - *time < kStaleAfter;
  const bool lives = evidence.writer_lives.value_or(false);
  if (is_fresh && evidence.writer_lives.value_or(true)) return {reported, "", true};
  const std::string last = time ? fmt::format("The last report, at {}, said {}.", when, reported)
                                : "There is no report.";
  if (lives) return {"Unknown", "The worker's process exists, but does not report. " + last};
  if (evidence.log && evidence.log->active) {
    return {"Unknown", "A worker reads the log, but does not report here. " + last};
  }
  // A worker in a cluster that is retrying holds no lock that could be seen from here.
  const bool has_ended =
      time ? evidence.writer_lives.has_value() || reported == "Stopped" : evidence.log.has_value();
  if (!has_ended) return {"Unknown", last};
  return {"Stopped", "No worker runs. " + last};
}

void CopyField(const Json& from, kube::FieldPath path, Json& to, const char* name) {
  if (const Json* value = FieldAt(from, path)) to[name] = *value;
}

void AddFromReport(const Json& status, bool is_current, Json& out) {
  for (const char* name : {"reportedAt", "position", "divergedTableCount", "divergedTables",
                           "tableWarnings", "lastError", "lastGap", "requestId"}) {
    CopyField(status, {"worker", name}, out, name);
  }
  CopyField(status, {"subscriptions"}, out, "subscriptions");
  if (!is_current) return;
  for (const char* name : {"lagBytes", "lagSeconds", "rows", "deadLetters", "snapshot"}) {
    CopyField(status, {"worker", name}, out, name);
  }
  CopyField(status, {"process", "pid"}, out, "pid");
  for (const char* name : {"retainedWalBytes", "retentionLeftSeconds"}) {
    CopyField(status, {"source", name}, out, name);
  }
}

void AddFromCheckpoint(const Checkpoint& checkpoint, bool is_current, Json& out) {
  if (checkpoint.gap && !out.contains("lastGap")) {
    out["lastGap"] = IncidentJson(checkpoint.gap->incident);
  }
  if (!checkpoint.progress) return;
  const Progress& progress = *checkpoint.progress;
  out["position"] = progress.offset.token;
  if (progress.last_commit) out["lastCommitAt"] = kube::FormatTime(progress.last_commit->time);
  if (is_current) return;
  std::size_t left = progress.tables ? progress.tables->state.snapshots.size() : 0;
  if (progress.subscriptions) {
    for (const auto& [name, tables] : progress.subscriptions->by_name) {
      left += tables->state.snapshots.size();
    }
  }
  if (left > 0) out["snapshot"]["tablesLeft"] = left;
}

void AddFromLog(const LogUsage& log, const Evidence& evidence, Json& out) {
  out["retainedWalBytes"] = log.retained_bytes;
  if (log.retention_left) out["retentionLeftSeconds"] = log.retention_left->count();
  if (out.contains("lagBytes") || !evidence.checkpoint || !evidence.checkpoint->progress) return;
  out["lagBytes"] = log.end.BytesSince(evidence.checkpoint->progress->offset);
}

Json TransactionJson(const db::LongTransaction& one) {
  constexpr std::array kStates{"Open", "Prepared", "Decoding"};
  Json json{{"id", one.id}, {"state", kStates.at(static_cast<std::size_t>(one.state))}};
  for (const auto& [name, text] : {std::pair{"session", one.session},
                                   {"user", one.user},
                                   {"database", one.database},
                                   {"preparedAs", one.prepared_as}}) {
    if (!text.empty()) json[name] = text;
  }
  if (one.age_seconds) json["ageSeconds"] = *one.age_seconds;
  if (one.rows) json["rows"] = *one.rows;
  if (one.decoded_bytes) json["decodedBytes"] = *one.decoded_bytes;
  return json;
}

std::vector<std::string> FindDelays(const Pipeline& pipeline, const Json& status,
                                    const Evidence& evidence, const Standing& standing) {
  std::vector<std::string> delays;
  if (evidence.activity.is_spilling) {
    delays.emplace_back("The server is decoding a large transaction, and sends it at its commit.");
  }
  // Only a connected worker has it, also while it waits for Kafka.
  const auto lag_seconds = IntegerAt(status, {"worker", "lagSeconds"});
  if (!standing.is_current || !lag_seconds) return delays;
  const std::int64_t rows = IntegerAt(status, {"process", "rowsOfTransaction"}).value_or(0);
  if (rows >= kRowsOfLargeTransaction) {
    delays.push_back(fmt::format(
        "The worker is sending a large transaction that committed about {} s ago: {} rows so far.",
        *lag_seconds, rows));
    return delays;
  }
  const std::int64_t still = IntegerAt(status, {"process", "stillSeconds"}).value_or(0);
  if (standing.state != "Streaming" || still <= (kStillAfter + pipeline.checkpoint_interval) / 1s) {
    return delays;
  }
  const auto add = [&](std::string_view why) {
    delays.push_back(fmt::format("The position has not moved for {} s. {}", still, why));
  };
  if (*lag_seconds > 0) {
    add("Kafka has yet to take what was read.");
  } else if (FieldAt(status, {"worker", "snapshot"}) != nullptr) {
    add("The stream may be waiting for a copy.");
  } else if (IntegerAt(status, {"worker", "lagBytes"}).value_or(0) >= kLeastTellingLag) {
    add("The worker is probably receiving a large transaction.");
  }
  return delays;
}

// In a cluster the operator has looked at more, such as the pod and a scheduled verify.
void AddConditions(const Json& status, std::vector<std::string>& problems) {
  for (const Json& condition : ItemsAt(status, {"conditions"})) {
    const std::string type = TextAt(condition, {"type"});
    const std::string value = TextAt(condition, {"status"});
    const std::string reason = TextAt(condition, {"reason"});
    if ((type == "Ready" && value == "False") || (type == "WalWarning" && value == "True") ||
        reason == "VerifyDiffers") {
      problems.push_back(fmt::format("{}: {}", reason, TextAt(condition, {"message"})));
    }
  }
}

std::vector<std::string> FindProblems(const Pipeline& pipeline, const Json& status,
                                      const Evidence& evidence, const Json& out) {
  std::vector<std::string> problems;
  if (evidence.checkpoint && evidence.checkpoint->has_open_gap()) {
    const Incident& gap = evidence.checkpoint->gap->incident;
    problems.push_back(fmt::format("{}: {}", gap.reason, gap.message));
  } else if (evidence.gap) {
    problems.emplace_back(evidence.gap->what());
  }
  AddConditions(status, problems);
  const std::string revision = TextAt(status, {"worker", "revision"});
  if (out.contains("pid") && revision != evidence.revision) {
    problems.emplace_back("The worker runs another version of the manifest. SIGHUP reloads it.");
  }
  const std::uint64_t retained = IntegerAt(out, {"retainedWalBytes"}).value_or(0);
  if (pipeline.uid.empty() && retained > pipeline.source.slot.wal_warning) {
    problems.emplace_back("The slot holds more WAL than source.slot.walWarning.");
  }
  for (const Json& one : ItemsAt(out, {"subscriptions"})) {
    const std::string state = TextAt(one, {"state"});
    if (state != "Suspended" && state != "Stalled") continue;
    problems.push_back(
        fmt::format("The subscription {} is {}.", TextAt(one, {"name"}), LowerAscii(state)));
  }
  for (const Json& table : ItemsAt(out, {"divergedTables"})) {
    if (!TextAt(table, {"reason"}).starts_with("Not")) continue;
    problems.emplace_back("A table differs from its topic, and the worker will not repair it.");
    break;
  }
  return problems;
}

}  // namespace

const Json& ItemsAt(const Json& object, kube::FieldPath path) {
  static const Json none = Json::array();
  const Json* found = FieldAt(object, path);
  return found != nullptr && found->is_array() ? *found : none;
}

Json Summarize(const Pipeline& pipeline, const Evidence& evidence, WallTime now) {
  const Json status = Json::parse(evidence.status, nullptr, /*allow_exceptions=*/false);
  Standing standing = StandingOf(status, evidence, now);
  if (pipeline.paused && standing.state == "Stopped") standing.state = "Paused";
  Json out{{"pipeline", pipeline.kube_namespace + "/" + pipeline.name},
           {"state", standing.state},
           {"reportIsCurrent", standing.is_current}};
  if (!standing.why.empty()) out["message"] = standing.why;
  AddFromReport(status, standing.is_current, out);
  if (evidence.checkpoint) AddFromCheckpoint(*evidence.checkpoint, standing.is_current, out);
  if (evidence.log) AddFromLog(*evidence.log, evidence, out);
  if (pipeline.source.engine == Engine::kMysql) out.erase("retainedWalBytes");
  out["transactions"] = Json::array();
  for (const db::LongTransaction& one : evidence.activity.transactions) {
    out["transactions"].push_back(TransactionJson(one));
  }
  out["delays"] = FindDelays(pipeline, status, evidence, standing);
  out["problems"] = FindProblems(pipeline, status, evidence, out);
  out["unknown"] = evidence.unknown;
  if (!evidence.activity.grant.empty()) {
    out["unknown"].push_back(
        fmt::format("The age of others' transactions: {} would show it.", evidence.activity.grant));
  }
  return out;
}

}  // namespace vastcdc::overview
