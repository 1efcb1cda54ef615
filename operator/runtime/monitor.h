#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <set>
#include <stop_token>
#include <vector>

#include "common/metrics/server.h"
#include "operator/resources/observed.h"

namespace vastcdc::op {

// The operator's metrics and probes. Thread-safe.
class Monitor : public metrics::Subject {
 public:
  enum class Result { kDone, kRace, kFailed };
  using PipelineLister = std::function<std::vector<Object>()>;

  explicit Monitor(std::stop_token shutdown) : shutdown_(std::move(shutdown)) {}

  // The leader gives what lists its pipelines at each scrape, and takes it back with nullptr.
  void SetLeading(PipelineLister pipelines);
  void BeginReconcile(Instant now);
  void EndReconcile(Instant began_at, Instant now, Result result);

  [[nodiscard]] metrics::Page Measure() const override;
  [[nodiscard]] std::optional<std::string> WhyStuck() const override;
  // A standby is ready, or an upgrade would wait for a lease that the old pod still has.
  [[nodiscard]] std::optional<std::string> WhyUnready() const override;

 private:
  static constexpr std::array kResultNames{"done", "race", "failed"};

  std::stop_token shutdown_;
  mutable std::mutex mutex_;
  PipelineLister pipelines_;
  std::multiset<Instant> running_since_;
  std::array<std::uint64_t, kResultNames.size()> reconciles_{};
  std::chrono::duration<double> reconcile_time_{};
};

}  // namespace vastcdc::op
