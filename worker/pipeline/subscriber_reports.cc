#include "worker/pipeline/subscriber_reports.h"

#include <algorithm>
#include <numeric>

#include "worker/pipeline/divergence.h"

namespace vastcdc {
namespace {

using Standing = SubscriptionReport::State;

// One for each subscription, as far as the manifest and the suspensions tell.
std::vector<SubscriptionReport> ListSubscriptions(const WorkerContext& context) {
  std::vector<SubscriptionReport> reports;
  if (context.pipeline.subscriptions.empty()) return reports;
  for (const Pipeline* one : SubscriptionsOf(context.pipeline)) {
    SubscriptionReport& report = reports.emplace_back();
    report.name = one->subscription.name;
    report.error = context.suspensions.CauseOf(report.name);
    if (report.error) report.state = Standing::kSuspended;
    if (one->subscription.paused) report.state = Standing::kPaused;
  }
  return reports;
}

}  // namespace

void ReportStarting(WorkerContext& context) {
  context.tracker.SetSubscriptions(ListSubscriptions(context));
}

void ReportSubscribers(const std::deque<Subscriber>& subscribers, WorkerContext& context,
                       Instant now) {
  std::map<const SubscriptionProgress*, const snapshot::Snapshotter*> snapshotters;
  for (const Subscriber& one : subscribers) snapshotters[&one.own] = &one.snapshotter;
  std::vector<SubscriptionReport> reports = ListSubscriptions(context);
  std::map<std::string_view, SubscriptionReport*> by_name;
  for (SubscriptionReport& report : reports) by_name[report.name] = &report;

  std::vector<std::string> warnings;
  DivergenceReport divergence;
  for (const Subscriber& one : subscribers) {
    const TrackedTables& tracked = one.own.tables();
    std::ranges::move(one.follower.Warnings(tracked), std::back_inserter(warnings));
    if (!one.sends()) continue;
    for (std::string& warning : one.snapshotter.Warnings(now)) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
    }
    const DivergenceReport own = FindDivergence(tracked, one.captured(), [&](TableId id) {
      return snapshotters.at(&one.own.LeaderOf(id))->ObstacleOf(id);
    });
    MergeDivergence(divergence, own,
                    one.pipeline.subscription.is_default() ? "" : one.subscription().name());
    if (reports.empty()) continue;
    SubscriptionReport& report = *by_name.at(one.subscription().name());
    report.tables = tracked.fingerprints.size();
    report.tables_left = tracked.state.snapshots.size();
    report.diverged_tables = std::reduce(own.counts.begin(), own.counts.end());
    report.state = report.tables_left > 0 ? Standing::kCopying : Standing::kStreaming;
  }
  context.tracker.SetCopyWarnings(warnings);
  context.tracker.SetSubscriptions(std::move(reports));
  // Until the stream has reached the first poll, DDL may have gone unseen.
  if (subscribers.front().schemas.has_compared() || !divergence.first.empty()) {
    context.tracker.SetDivergence(std::move(divergence));
  }
}

void ReportCopies(std::span<Subscriber* const> senders, StatusTracker& tracker, Instant now) {
  std::optional<CopyReport> total;
  for (const Subscriber* one : senders) {
    const std::optional<CopyReport> own = one->snapshotter.Report(now);
    if (!own) continue;
    if (!total) total.emplace();
    if (!own->table.empty()) total->table = own->table;
    total->tables_left += own->tables_left;
    total->rows += own->rows;
    total->estimated_rows += own->estimated_rows;
    total->seconds_left = std::max(total->seconds_left, own->seconds_left);
  }
  tracker.SetCopyReport(total);
}

}  // namespace vastcdc
