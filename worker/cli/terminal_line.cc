#include "worker/cli/terminal_line.h"

#include <unistd.h>

#include <algorithm>

#include "common/base/file.h"
#include "common/base/log.h"

namespace vastcdc::cli {
namespace {

constexpr Duration kRedrawPeriod = 250ms;
constexpr std::uint64_t kBarCells = 20;

std::string ClockText(std::uint64_t seconds) {
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

std::string CopyBar(const CopyReport& copy) {
  // The total is an estimate, so the bar is never full while there is work.
  const std::uint64_t percent = std::min<std::uint64_t>(
      100 * copy.rows / std::max<std::uint64_t>(copy.estimated_rows, 1), 99);
  return fmt::format(
      "[{:.<{}}] {:>2}%  {} of about {} rows  {}{}", std::string(percent * kBarCells / 100, '#'),
      kBarCells, percent, copy.rows, copy.estimated_rows,
      copy.seconds_left ? ClockText(*copy.seconds_left) + " left  " : "", copy.table);
}

TerminalLine::TerminalLine(const StatusBoard& board) {
  if (isatty(STDERR_FILENO) == 0 || GetEnv("TERM") == "dumb") return;
  thread_ = std::jthread([&board](const std::stop_token& stop) {
    while (SleepFor(kRedrawPeriod, stop)) {
      const WorkerReport report = board.Read();
      log::SetFooter(report.snapshot ? CopyBar(*report.snapshot) : "");
    }
    log::SetFooter("");
  });
}

}  // namespace vastcdc::cli
