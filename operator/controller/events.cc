#include "operator/controller/events.h"

#include <algorithm>

#include "common/kube/encoding.h"
#include "operator/controller/status.h"
#include "operator/controller/verify_status.h"

namespace vastcdc::op {
namespace {

// Older incidents were recorded by an earlier operator, or their events would have expired by now.
constexpr Duration kEventLifetime = 1h;

kube::Event EventOf(const Json& entry, kube::Severity severity) {
  return {severity, kube::TextAt(entry, {"reason"}), kube::TextAt(entry, {"message"})};
}

// In the form of the worker's incidents. Null unless the last result is a difference.
Json VerifyDifference(const Json& verify) {
  if (ValueAt(verify, {"agrees"}) != false) return nullptr;
  return {{"reason", "VerifyDiffers"},
          {"message", DescribeDifferences(verify)},
          {"time", ValueAt(verify, {"time"})}};
}

}  // namespace

std::vector<kube::Event> StatusEvents::Unrecorded(const Json& resource, const Json& status,
                                                  const ReadyCondition& ready, WallTime now) {
  using enum ReadyCondition::State;
  using kube::Severity;
  const Json before = OwnStatus(resource);
  const auto changed = [&](const char* type, const char* field) {
    return ValueAt(FindCondition(before, type), {field}) !=
           ValueAt(FindCondition(status, type), {field});
  };
  std::vector<kube::Event> events;
  // Mere progress would use up the pipeline's budget of events.
  if (changed("Ready", "reason") && ready.state != kWorking) {
    const bool fine = ready.state == kReady || ready.state == kPaused;
    events.push_back({fine ? Severity::kNormal : Severity::kWarning, ready.reason, ready.message});
  }
  for (const char* type : {"WalWarning", "TableWarning"}) {
    const Json condition = FindCondition(status, type);
    if (changed(type, "message") && kube::TextAt(condition, {"status"}) == "True") {
      events.push_back(EventOf(condition, Severity::kWarning));
    }
  }
  // Its other reasons are progress, or have events of their own.
  const kube::Event diverged = EventOf(FindCondition(status, "InSync"), Severity::kWarning);
  if (changed("InSync", "reason") &&
      (diverged.reason == "NotRepaired" || diverged.reason == "NotStreamed")) {
    events.push_back(diverged);
  }
  std::ranges::move(suspensions_.Unrecorded(resource), std::back_inserter(events));

  // These can come and go between two reconciles, so they are recorded whatever the conditions say.
  const Json report = ValueAt(resource, {"status", "worker"});
  const std::map<std::string, Json> incidents{
      {"error", ValueAt(report, {"lastError"})},
      {"gap", ValueAt(report, {"lastGap"})},
      {"columns", ValueAt(report, {"lastColumnChange"})},
      {"repair", ValueAt(report, {"lastRepair"})},
      {"difference", VerifyDifference(ValueAt(status, {"verify"}))},
      {"verify", ValueAt(status, {"verify", "error"})},
      {"loss", ValueAt(status, {"source", "lastLoss"})}};
  for (const auto& [kind, incident] : incidents) {
    const auto time = kube::ParseTime(kube::TextAt(incident, {"time"}));
    if (!time || now - *time > kEventLifetime) continue;
    const std::string digest = DigestOf(incident);
    if (std::exchange(recorded_[kind], digest) == digest) continue;
    const bool fine = kind == "columns" || kube::TextAt(incident, {"reason"}) == "TableRepaired";
    kube::Event event = EventOf(incident, fine ? Severity::kNormal : Severity::kWarning);
    if (std::ranges::count(events, event.message, &kube::Event::message) == 0) {
      events.push_back(std::move(event));
    }
  }
  return events;
}

}  // namespace vastcdc::op
