#include "worker/status/monitor.h"

namespace vastcdc {
namespace {

using metrics::Metric;
using enum metrics::Type;

constexpr Metric kState{"vastcdc_worker_state", kGauge, "1 for the worker's state, else 0."};
constexpr Metric kRows{"vastcdc_rows_total", kCounter, "Changes and copied rows sent."};
constexpr Metric kBytes{"vastcdc_bytes_total", kCounter, "Bytes of records, uncompressed."};
constexpr Metric kTransactions{"vastcdc_transactions_total", kCounter, "Transactions sent."};
constexpr Metric kDeadLetters{"vastcdc_dead_letters_total", kCounter, "Rows set aside."};
constexpr Metric kFailures{"vastcdc_failures_total", kCounter, "Failures and failed checks."};
constexpr Metric kReconnects{"vastcdc_reconnects_total", kCounter, "Attempts after the first."};
constexpr Metric kGaps{"vastcdc_gaps_total", kCounter, "Gaps that this process has found."};
constexpr Metric kLastGap{"vastcdc_last_gap_timestamp_seconds", kGauge,
                          "When the pipeline's last gap was found."};
constexpr Metric kLagBytes{"vastcdc_lag_bytes", kGauge, "WAL written and not yet delivered."};
constexpr Metric kLagSeconds{"vastcdc_lag_seconds", kGauge,
                             "Age of the oldest commit that is read and not delivered."};
constexpr Metric kRetainedWal{"vastcdc_retained_wal_bytes", kGauge, "WAL that the slot holds."};
constexpr Metric kRetentionLeft{
    "vastcdc_binlog_retention_remaining_seconds", kGauge,
    "Time until the server may purge the binlog that the checkpoint needs."};
constexpr Metric kCheckpointAge{"vastcdc_checkpoint_age_seconds", kGauge,
                                "Time since the checkpoint was stored."};
constexpr Metric kTableWarnings{"vastcdc_table_warnings", kGauge, "Tables that need attention."};
constexpr Metric kDiverged{"vastcdc_diverged_tables", kGauge,
                           "Tables whose topics are known to differ from them."};
constexpr Metric kSchemaChanges{"vastcdc_schema_changes_total", kCounter, "Schema changes found."};
constexpr Metric kResyncs{"vastcdc_resyncs_total", kCounter, "Resyncs of tables that have ended."};
constexpr Metric kRepairedRows{"vastcdc_repaired_rows_total", kCounter,
                               "Changes that those resyncs sent."};
constexpr Metric kCopyTables{"vastcdc_copy_tables_left", kGauge, "Tables to copy or resync."};
constexpr Metric kCopyRows{"vastcdc_copy_rows", kGauge, "Rows that the copy has read."};
constexpr Metric kCopyEstimate{"vastcdc_copy_estimated_rows", kGauge,
                               "Rows that the copy is expected to read."};
constexpr Metric kCopyTime{"vastcdc_copy_remaining_seconds", kGauge,
                           "Time that the copy is expected to need."};
constexpr Metric kSubscriptionState{"vastcdc_subscription_state", kGauge,
                                    "1 for the subscription's state, else 0."};
constexpr Metric kSubscriptionRows{"vastcdc_subscription_rows_total", kCounter,
                                   "Changes and copied rows sent to the subscription."};
constexpr Metric kSubscriptionBytes{"vastcdc_subscription_bytes_total", kCounter,
                                    "Bytes of the subscription's records, uncompressed."};
constexpr Metric kSubscriptionDeadLetters{"vastcdc_subscription_dead_letters_total", kCounter,
                                          "Rows of the subscription that were set aside."};
constexpr Metric kSubscriptionDiverged{
    "vastcdc_subscription_diverged_tables", kGauge,
    "Tables whose topics in the subscription are known to differ from them."};

double InSeconds(std::chrono::duration<double> duration) { return duration.count(); }

void MeasureSubscriptions(const WorkerReport& report, const std::string& pipeline,
                          metrics::Page& page) {
  for (const SubscriptionReport& one : report.subscriptions) {
    const metrics::Labels labels{{"pipeline", pipeline}, {"subscription", one.name}};
    for (const std::string_view state : kSubscriptionStateNames) {
      metrics::Labels with_state = labels;
      with_state["state"] = state;
      page.Add(kSubscriptionState, state == NameOf(one.state), std::move(with_state));
    }
    page.Add(kSubscriptionRows, one.rows, labels);
    page.Add(kSubscriptionBytes, one.bytes, labels);
    page.Add(kSubscriptionDeadLetters, one.dead_letters, labels);
    // Nobody compares the tables of one that is not being served.
    const bool is_served = one.state == SubscriptionReport::State::kCopying ||
                           one.state == SubscriptionReport::State::kStreaming;
    if (is_served && report.divergence)
      page.Add(kSubscriptionDiverged, one.diverged_tables, labels);
  }
}

}  // namespace

metrics::Page WorkerMonitor::Measure() const {
  const WorkerReport report = tracker_.Read();
  metrics::Page page;
  const auto add = [&](const Metric& metric, auto value, metrics::Labels labels = {}) {
    labels["pipeline"] = pipeline_;
    page.Add(metric, value, std::move(labels));
  };
  for (const std::string_view state : kWorkerStateNames) {
    add(kState, state == NameOf(report.state), {{"state", std::string(state)}});
  }
  add(kRows, report.rows);
  add(kBytes, report.bytes);
  add(kTransactions, report.transactions);
  add(kDeadLetters, report.dead_letters);
  for (const auto& [reason, count] : report.failures) add(kFailures, count, {{"reason", reason}});
  add(kReconnects, report.reconnects);
  add(kGaps, report.gaps);
  add(kTableWarnings, report.table_warnings.size());
  add(kSchemaChanges, report.schema_changes);
  add(kResyncs, report.resyncs);
  add(kRepairedRows, report.repaired_rows);
  // What is not known is left out, since a zero would read as good news.
  for (std::size_t i = 0; report.divergence && i < kDivergenceNames.size(); ++i) {
    add(kDiverged, report.divergence->counts.at(i),
        {{"reason", std::string(kDivergenceNames.at(i))}});
  }
  if (report.last_gap) add(kLastGap, InSeconds(report.last_gap->time.time_since_epoch()));
  if (report.lag_bytes) add(kLagBytes, *report.lag_bytes);
  if (report.lag_seconds) add(kLagSeconds, *report.lag_seconds);
  if (report.retained_wal_bytes) add(kRetainedWal, *report.retained_wal_bytes);
  if (report.retention_left_seconds) add(kRetentionLeft, *report.retention_left_seconds);
  if (report.saved_at) add(kCheckpointAge, InSeconds(Now() - *report.saved_at));
  if (const auto& copy = report.snapshot) {
    add(kCopyTables, copy->tables_left);
    add(kCopyRows, copy->rows);
    add(kCopyEstimate, copy->estimated_rows);
    if (copy->seconds_left) add(kCopyTime, *copy->seconds_left);
  }
  MeasureSubscriptions(report, pipeline_, page);
  return page;
}

std::optional<std::string> WorkerMonitor::WhyStuck() const {
  const Duration overdue = watchdog_.Overdue(Now());
  if (overdue <= stuck_after_) return std::nullopt;
  return fmt::format("the pipeline thread has made no turn for {:.0f} s", Seconds(overdue));
}

// The error's message is left out: it names hosts and tables, and anyone may ask here.
std::optional<std::string> WorkerMonitor::WhyUnready() const {
  using State = WorkerReport::State;
  const WorkerReport report = tracker_.Read();
  if (report.state == State::kStreaming) return WhyStuck();
  const bool failing = report.state == State::kRetrying || report.state == State::kStalled;
  if (!failing || !report.last_error) return std::string(NameOf(report.state));
  return fmt::format("{}: {}", NameOf(report.state), report.last_error->reason);
}

}  // namespace vastcdc
