#include "operator/runtime/monitor.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/kube/encoding.h"
#include "operator/controller/status.h"

namespace vastcdc::op {
namespace {

constexpr metrics::Metric kLeaderMetric{"vastcdc_operator_leader", metrics::Type::kGauge,
                                        "1 if this replica leads, else 0."};
constexpr metrics::Metric kReconcilesMetric{"vastcdc_operator_reconciles_total",
                                            metrics::Type::kCounter,
                                            "Reconciles of a pipeline or a namespace."};
constexpr metrics::Metric kReconcileTimeMetric{"vastcdc_operator_reconcile_seconds_total",
                                               metrics::Type::kCounter,
                                               "Time spent in reconciles."};
constexpr metrics::Metric kConditionMetric{"vastcdc_operator_pipeline_condition",
                                           metrics::Type::kGauge,
                                           "1 if the pipeline's condition is True, else 0."};
constexpr metrics::Metric kWalMetric{"vastcdc_operator_retained_wal_bytes", metrics::Type::kGauge,
                                     "WAL that the pipeline's slot holds."};
constexpr metrics::Metric kVerifyTablesMetric{"vastcdc_operator_verify_differing_tables",
                                              metrics::Type::kGauge,
                                              "Tables that differed in the last result of verify."};
constexpr metrics::Metric kVerifyRowsMetric{"vastcdc_operator_verify_rows", metrics::Type::kGauge,
                                            "Missing, extra and differing rows in that result."};
constexpr metrics::Metric kVerifyTimeMetric{"vastcdc_operator_verify_last_timestamp_seconds",
                                            metrics::Type::kGauge,
                                            "When verify last had a result."};
constexpr metrics::Metric kVerifyNextMetric{"vastcdc_operator_verify_next_timestamp_seconds",
                                            metrics::Type::kGauge, "When the next verify is due."};
constexpr metrics::Metric kVerifyFailedMetric{
    "vastcdc_operator_verify_failed", metrics::Type::kGauge,
    "1 if the last verify ended without a result, else 0."};

void MeasureVerify(const Json& verify, const std::string& pipeline, metrics::Page& page) {
  page.Add(kVerifyFailedMetric, verify.contains("error"), {{"pipeline", pipeline}});
  const auto add_time = [&](const metrics::Metric& metric, const char* field) {
    if (const auto time = kube::ParseTime(kube::TextAt(verify, {field}))) {
      page.Add(metric, time->time_since_epoch() / 1s, {{"pipeline", pipeline}});
    }
  };
  add_time(kVerifyTimeMetric, "time");
  add_time(kVerifyNextMetric, "nextTime");
  if (const auto tables = kube::IntegerAt(verify, {"differingTableCount"})) {
    page.Add(kVerifyTablesMetric, *tables, {{"pipeline", pipeline}});
  }
  for (const std::string kind : {"missing", "extra", "differing"}) {
    if (const auto rows = kube::IntegerAt(verify, {kind + "Rows"})) {
      page.Add(kVerifyRowsMetric, *rows, {{"pipeline", pipeline}, {"kind", kind}});
    }
  }
}

void MeasurePipeline(const Json& resource, metrics::Page& page) {
  const std::string pipeline = kube::KeyOf(resource).ToString();
  const Json status = OwnStatus(resource);
  for (const Json& condition : ValueAt(status, {"conditions"})) {
    page.Add(kConditionMetric, kube::TextAt(condition, {"status"}) == "True",
             {{"pipeline", pipeline},
              {"condition", kube::TextAt(condition, {"type"})},
              {"reason", kube::TextAt(condition, {"reason"})}});
  }
  if (const auto bytes = kube::IntegerAt(status, {"source", "retainedWalBytes"})) {
    page.Add(kWalMetric, *bytes, {{"pipeline", pipeline}});
  }
  if (status.contains("verify")) MeasureVerify(status["verify"], pipeline, page);
}

}  // namespace

void Monitor::SetLeading(PipelineLister pipelines) {
  const std::scoped_lock lock(mutex_);
  pipelines_ = std::move(pipelines);
}

void Monitor::BeginReconcile(Instant now) {
  const std::scoped_lock lock(mutex_);
  running_since_.insert(now);
}

void Monitor::EndReconcile(Instant began_at, Instant now, Result result) {
  const std::scoped_lock lock(mutex_);
  running_since_.extract(began_at);
  ++reconciles_.at(static_cast<std::size_t>(result));
  reconcile_time_ += now - began_at;
}

metrics::Page Monitor::Measure() const {
  metrics::Page page;
  std::unique_lock lock(mutex_);
  page.Add(kLeaderMetric, pipelines_ != nullptr);
  for (std::size_t result = 0; result < reconciles_.size(); ++result) {
    page.Add(kReconcilesMetric, reconciles_.at(result), {{"result", kResultNames.at(result)}});
  }
  page.Add(kReconcileTimeMetric, reconcile_time_.count());
  const std::vector<Object> pipelines = pipelines_ ? pipelines_() : std::vector<Object>();
  lock.unlock();
  for (const Object& pipeline : pipelines) MeasurePipeline(*pipeline, page);
  return page;
}

// A reconcile waits for no database, and its requests to the API server time out.
std::optional<std::string> Monitor::WhyStuck() const {
  const std::scoped_lock lock(mutex_);
  if (running_since_.empty() || Now() - *running_since_.begin() <= metrics::kStuckAfter) {
    return std::nullopt;
  }
  return fmt::format("a reconcile has run for over {:.0f} s", Seconds(metrics::kStuckAfter));
}

std::optional<std::string> Monitor::WhyUnready() const {
  if (shutdown_.stop_requested()) return "Stopping";
  return WhyStuck();
}

}  // namespace vastcdc::op
