#include "operator/controller/subscription_status.h"

#include "common/base/printable.h"
#include "common/base/text.h"
#include "common/kube/encoding.h"

namespace vastcdc::op {
namespace {

constexpr std::size_t kMostNamedSubscriptions = 10;
constexpr std::size_t kLongestCause = 1000;  // A condition's message is limited.

std::string SuspensionLine(const Json& subscription) {
  return fmt::format("{} ({}): {:.{}}", kube::TextAt(subscription, {"name"}),
                     kube::TextAt(subscription, {"error", "reason"}),
                     EscapeControls(kube::TextAt(subscription, {"error", "message"})),
                     kLongestCause);
}

std::string FirstFew(std::vector<std::string> items, std::string_view separator) {
  if (items.size() > kMostNamedSubscriptions) {
    const std::size_t more = items.size() - kMostNamedSubscriptions;
    items.resize(kMostNamedSubscriptions);
    items.push_back(fmt::format("and {} more", more));
  }
  return Join(items, separator);
}

std::string SuspensionMessage(const std::vector<std::string>& lines) {
  return "Some subscriptions are suspended, and get no changes until they work again.\n" +
         FirstFew(lines, "\n");
}

}  // namespace

bool HasStaleSubscriptions(const ObservedState& observed, const ReconcileState& state) {
  return kube::FieldAt(observed.resource(), {"status", "subscriptions"}) != nullptr &&
         (observed.objects.LivePods(observed.wall).empty() ||
          observed.now >= state.report_received_at + kReportTimeout);
}

std::string DescribeSuspended(const Json& resource) {
  std::vector<std::string> lines;
  for (const Json& one : ValueAt(resource, {"status", "subscriptions"})) {
    if (kube::TextAt(one, {"state"}) == "Suspended") lines.push_back(SuspensionLine(one));
  }
  return lines.empty() ? "" : SuspensionMessage(lines);
}

std::vector<kube::Event> SuspensionEvents::Unrecorded(const Json& resource) {
  const Json subscriptions = ValueAt(resource, {"status", "subscriptions"});
  if (subscriptions.is_null()) return {};
  std::map<std::string, std::string> before = std::exchange(recorded_, {});
  std::vector<std::string> suspended;
  std::vector<std::string> back;
  for (const Json& one : subscriptions) {
    const std::string name = kube::TextAt(one, {"name"});
    const std::string state = kube::TextAt(one, {"state"});
    if (state == "Suspended") {
      const std::string& line = recorded_[name] = SuspensionLine(one);
      if (before[name] != line) suspended.push_back(line);
    } else if (before.contains(name) && (state == "Copying" || state == "Streaming")) {
      back.push_back(name);
    } else if (before.contains(name) && state != "Paused") {
      recorded_[name] = before[name];  // A worker that has restarted has yet to try it.
    }
  }
  std::vector<kube::Event> events;
  if (!suspended.empty()) {
    events.push_back(
        {kube::Severity::kWarning, "SubscriptionSuspended", SuspensionMessage(suspended)});
  }
  if (!back.empty()) {
    events.push_back({kube::Severity::kNormal, "SubscriptionResumed",
                      fmt::format("No longer suspended: {}.", FirstFew(back, ", "))});
  }
  return events;
}

}  // namespace vastcdc::op
