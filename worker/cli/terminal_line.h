#pragma once

#include <string>
#include <thread>

#include "worker/status/status_tracker.h"

namespace vastcdc::cli {

// Such as "1.5 MiB".
[[nodiscard]] std::string SizeText(std::uint64_t bytes);

// Such as "[#####...............] 25%  250000 of about 1000000 rows  1:05 left  public.orders".
[[nodiscard]] std::string CopyBar(const CopyReport& copy);

// Such as "Streaming  1200 rows/s  lag 2 s  1.5 MiB behind  at 0/1924E50".
[[nodiscard]] std::string StreamLine(const WorkerReport& report, double rows_per_second);

// Keeps a line of progress below the log, if standard error is a terminal.
class TerminalLine {
 public:
  // The tracker must outlive it.
  TerminalLine(const StatusTracker& tracker, bool records_on_stdout);

 private:
  std::jthread thread_;
};

}  // namespace vastcdc::cli
