#include "operator/controller/in_sync_condition.h"

#include <algorithm>
#include <array>

#include "common/base/printable.h"
#include "common/db/causes.h"
#include "common/kube/encoding.h"
#include "operator/controller/subscription_status.h"
#include "operator/controller/verify_status.h"

namespace vastcdc::op {
namespace {

constexpr const char* kInSync = "InSync";
constexpr std::array<std::string_view, 5> kGapReasons{
    "SlotLost", "PublicationMissing", "SourceRewound", "SourceChanged", "CheckpointLost"};

// Only a worker that streams the present spec sees the catalog and every table that is included.
bool IsStreamingNow(const ObservedState& observed, const ReconcileState& state,
                    const Json& report) {
  const auto reported_at = kube::ParseTime(kube::TextAt(report, {"reportedAt"}));
  const auto wrote_it = [&](const ObservedPod& pod) {
    return pod.worker.running && !pod.terminating() && reported_at >= pod.worker.started_at;
  };
  return kube::TextAt(report, {"state"}) == "Streaming" &&
         kube::TextAt(report, {"revision"}) == observed.desired.revision &&
         observed.now < state.report_received_at + kReportTimeout &&
         std::ranges::any_of(observed.objects.pods, wrote_it);
}

std::optional<Condition> GapCondition(const ObservedState& observed, const ReconcileState& state,
                                      const Json& report) {
  const auto gap = [](std::string_view reason, std::string_view message) {
    return Condition{kInSync, "False", std::string(reason),
                     fmt::format("Any table may have missed changes: {}", message)};
  };
  const CheckpointState& checkpoint = observed.objects.checkpoint();
  if (!checkpoint.stream_started) return std::nullopt;
  if (checkpoint.open_gap) return gap(checkpoint.open_gap->reason, checkpoint.open_gap->message);

  // The worker does not store every gap that it stops at.
  const std::string reason = kube::TextAt(report, {"lastError", "reason"});
  if (kube::TextAt(report, {"state"}) == "Stalled" && std::ranges::count(kGapReasons, reason) > 0) {
    return gap(reason, kube::TextAt(report, {"lastError", "message"}));
  }
  // The operator's own measurement needs no worker, but may be older than a new slot.
  if (state.usage && !state.usage->usable && !IsStreamingNow(observed, state, report)) {
    return gap(db::kSlotLost.reason, "the slot is gone, or the server has invalidated it.");
  }
  return std::nullopt;
}

Condition DivergedCondition(const Json& report, std::int64_t count) {
  const std::array worst_first{
      Condition{kInSync, "False", "NotRepaired",
                "Some topics differ from their tables, and stay so until you request a Resync."},
      Condition{kInSync, "False", "NotStreamed",
                "Some tables are included but not streamed. `vastcdc check` says what to fix."},
      Condition{kInSync, "False", "Repairing", "Some tables are being resynced."},
      Condition{kInSync, "False", "Copying", "The first copy of some tables is not finished."}};
  const Json tables = ValueAt(report, {"divergedTables"});
  const std::string worst = tables.empty() ? "" : kube::TextAt(tables.front(), {"reason"});
  const auto* const known = std::ranges::find(worst_first, worst, &Condition::reason);
  // A newer worker may have more reasons.
  Condition condition = known == worst_first.end() ? worst_first.front() : *known;
  for (const Json& table : tables) {
    const std::string subscription = kube::TextAt(table, {"subscription"});
    condition.message += fmt::format(
        "\n{}{} ({}): {}", EscapeControls(kube::TextAt(table, {"table"})),
        subscription.empty() ? "" : " in the subscription " + subscription,
        kube::TextAt(table, {"reason"}), EscapeControls(kube::TextAt(table, {"message"})));
  }
  if (const std::int64_t more = count - std::ssize(tables); more > 0) {
    condition.message += fmt::format("\nAnd {} more.", more);
  }
  return condition;
}

// One that is starting may turn out to be suspended still.
bool HasJudgedSubscriptions(const Json& resource) {
  if (ValueAt(resource, {"spec", "subscriptions"}).empty()) return true;
  const Json reports = ValueAt(resource, {"status", "subscriptions"});
  const auto is_starting = [](const Json& one) {
    return kube::TextAt(one, {"state"}) == "Starting";
  };
  return !reports.empty() && std::none_of(reports.begin(), reports.end(), is_starting);
}

}  // namespace

Condition InSyncCondition(const ObservedState& observed, const ReconcileState& state,
                          const Json& verify) {
  const Json status = ValueAt(observed.resource(), {"status"});
  const Json report = ValueAt(status, {"worker"});
  if (const std::optional<Condition> gap = GapCondition(observed, state, report)) return *gap;
  const std::optional<std::int64_t> diverged = kube::IntegerAt(report, {"divergedTableCount"});
  if (std::string suspended = DescribeSuspended(observed.resource()); !suspended.empty()) {
    if (diverged > 0) suspended += "\n" + DivergedCondition(report, *diverged).message;
    return {kInSync, "False", "SubscriptionSuspended", suspended};
  }
  if (diverged && *diverged > 0) return DivergedCondition(report, *diverged);

  // A worker that has stopped or restarted has repaired nothing by that.
  const bool can_tell = diverged && IsStreamingNow(observed, state, report) &&
                        HasJudgedSubscriptions(observed.resource());
  Condition before = ReadCondition(FindCondition(status, kInSync));
  if (!can_tell && before.status == "False" && before.reason != "VerifyDiffers") return before;

  if (ValueAt(verify, {"agrees"}) == false) {
    return {kInSync, "False", "VerifyDiffers", DescribeDifferences(verify)};
  }
  if (!can_tell) {
    return {kInSync, "Unknown", "NotReported",
            "No worker is streaming this spec and reporting on its tables."};
  }
  return {kInSync, "True", "NoDivergence", "No topic is known to differ from its table."};
}

}  // namespace vastcdc::op
