#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/db/activity.h"
#include "common/state/checkpoint.h"
#include "worker/pipeline/connectors.h"
#include "worker/source/source.h"

namespace vastcdc::overview {

// What could be found out about a pipeline. Any part can be missing.
struct Evidence {
  std::string status;                // JSON: a resource's status, or a worker's own report.
  std::optional<bool> writer_lives;  // Known only for the latter.
  std::string revision;              // Of the manifest that was given.
  std::optional<Checkpoint> checkpoint;
  std::optional<LogUsage> log;
  std::optional<Error> gap;  // One that a worker would meet.
  db::Activity activity;
  std::vector<std::string> unknown;  // Why each missing part is missing.

  // Runs `step`, and notes a failure as a lack of `what`. False if it failed.
  bool Try(std::string_view what, const std::function<void()>& step);
  // It changes nothing there. The checkpoint is to be read first.
  void AskDatabase(const Pipeline& pipeline, Connectors& connectors);
};

}  // namespace vastcdc::overview
