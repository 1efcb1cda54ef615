#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/spec/pipeline.h"
#include "common/state/progress.h"
#include "worker/pipeline/connectors.h"
#include "worker/verify/row_history.h"

namespace vastcdc {

struct Finding {
  std::uint64_t count = 0;
  std::vector<std::string> keys;  // The first few, as JSON.
};

struct TableVerdict {
  TableName table;
  std::string topic;
  std::uint64_t rows = 0;
  std::uint64_t records = 0;
  Finding missing;  // Rows of the table that the topic lacks.
  Finding extra;
  Finding differing;
  std::uint64_t unconfirmed = 0;  // Rows whose records have expired, or that are not to be sent.
  std::string obstacle;           // Why it was not compared, if so.
  std::vector<std::string> notes;
  std::string subscription;  // Empty for `default`.

  // The table, after its subscription unless that is `default`.
  [[nodiscard]] std::string Label() const {
    return (subscription.empty() ? "" : subscription + ": ") + table.ToString();
  }
  // Without a plan, its key is not shown.
  void Count(const verify::Difference& difference, const TablePlan* plan);
  [[nodiscard]] bool agrees() const {
    return obstacle.empty() && missing.count + extra.count + differing.count == 0;
  }
};

struct Verdict {
  std::vector<TableVerdict> tables;
  bool worker_seen = true;
  std::vector<std::string> notes;
  bool of_next_source = false;  // Its rows take the place of the topics' records.

  [[nodiscard]] bool agrees() const;
};

// Reads the checkpoint's progress, if it is at hand.
using ProgressLoader = std::function<std::optional<Progress>()>;

// Compares each table with the replay of its topic, beside a running worker, and changes nothing.
// It does so for the subscription of that name, or else for each that is not paused.
[[nodiscard]] Verdict Verify(const Pipeline& pipeline, const SecretReader& secrets,
                             Connectors& connectors, const ProgressLoader& load,
                             const std::string& subscription = "");

}  // namespace vastcdc
