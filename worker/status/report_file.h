#pragma once

#include <optional>
#include <string>
#include <thread>

#include "common/base/file.h"
#include "worker/status/status_tracker.h"

// A worker that runs alone keeps its report beside its checkpoint file, in the form of a resource's
// status. A lock that dies with the process tells whether the report's writer is alive.
namespace vastcdc {

// Rewrites the report each second, from a thread of its own. The tracker must outlive it.
class ReportWriter {
 public:
  ReportWriter(std::string checkpoint_path, StatusTracker& tracker);

 private:
  void Run(const std::stop_token& stop);
  void TryToWrite();
  void Write();
  [[nodiscard]] std::string Text(const WorkerReport& report);

  const std::string checkpoint_path_;
  StatusTracker& tracker_;
  UniqueFd lock_;
  bool failing_ = false;
  std::optional<Offset> position_;
  Instant moved_at_;
  std::jthread thread_;
};

struct SavedReport {
  std::optional<std::string> text;
  bool writer_lives = false;
};

[[nodiscard]] SavedReport ReadReport(const std::string& checkpoint_path);
void RemoveReport(const std::string& checkpoint_path);

}  // namespace vastcdc
