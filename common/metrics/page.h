#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace vastcdc::metrics {

enum class Type { kCounter, kGauge };

// A constant. Its name is public, and docs/operations.md lists it.
struct Metric {
  std::string_view name;
  Type type;
  std::string_view help;
};

using Labels = std::map<std::string, std::string>;

// The answer to one scrape.
class Page {
 public:
  template <typename Number>
  void Add(const Metric& metric, Number value, Labels labels = {}) {
    samples_.push_back({metric, static_cast<double>(value), std::move(labels)});
  }

  // In Prometheus's text format.
  [[nodiscard]] std::string Text() const;

 private:
  struct Sample {
    Metric metric;
    double value;
    Labels labels;
  };

  std::vector<Sample> samples_;
};

}  // namespace vastcdc::metrics
