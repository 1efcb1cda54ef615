#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>

#include "common/base/signals.h"
#include "worker/cli/commands.h"
#include "worker/cli/manifest_file.h"
#include "worker/status/status_tracker.h"

namespace vastcdc::cli {

// Reads the manifest again at each SIGHUP, and asks the stream to end if it is good and has
// changed.
class ReloadWatch {
 public:
  // The references must outlive it.
  ReloadWatch(const Arguments& arguments, const ManifestFile& first, StatusTracker& tracker,
              std::stop_token shutdown);

  // Stopped by a shutdown, and when a manifest is waiting to be taken.
  [[nodiscard]] std::stop_token end_of_stream() const;
  // Nothing if none is waiting, or after a shutdown. Otherwise there is a new end_of_stream.
  [[nodiscard]] std::optional<ManifestFile> Take();

 private:
  void OnSignal();
  [[nodiscard]] ManifestFile LoadChecked() const;
  void EndStream();

  const Arguments& arguments_;
  const Pipeline& first_;
  StatusTracker& tracker_;
  const std::stop_token shutdown_;
  std::string digest_;  // Of the last manifest that was accepted, with its secrets.

  mutable std::mutex mutex_;
  std::stop_source end_of_stream_;
  std::optional<ManifestFile> waiting_;

  const std::stop_callback<std::function<void()>> on_shutdown_{shutdown_, [this] { EndStream(); }};
  // A thread of its own, so that a slow disk cannot delay SIGTERM.
  SignalWatch signals_{[this] { OnSignal(); }, Signals::kReload};
};

}  // namespace vastcdc::cli
