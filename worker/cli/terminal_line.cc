#include "worker/cli/terminal_line.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "common/base/file.h"
#include "common/base/log.h"

namespace vastcdc::cli {
namespace {

constexpr Duration kRedrawPeriod = 250ms;
constexpr std::size_t kRedrawsPerRate = 8;
constexpr std::uint64_t kBarCells = 20;

std::string ClockText(std::uint64_t seconds) {
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

void KeepDrawing(const std::stop_token& stop, const StatusTracker& tracker) {
  std::deque<std::pair<Instant, std::uint64_t>> counts{{Now(), tracker.rows()}};
  while (SleepFor(kRedrawPeriod, stop)) {
    const WorkerReport report = tracker.Read();
    const Instant now = Now();
    const auto [then, rows_then] = counts.front();
    const double rate = static_cast<double>(report.rows - rows_then) /
                        std::chrono::duration<double>(now - then).count();
    log::SetFooter(report.snapshot ? CopyBar(*report.snapshot) : StreamLine(report, rate));
    counts.emplace_back(now, report.rows);
    if (counts.size() > kRedrawsPerRate) counts.pop_front();
  }
  log::SetFooter("");
}

}  // namespace

std::string SizeText(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGT";
  for (; size >= 1024 && prefixes.size() > 1; prefixes.remove_prefix(1)) size /= 1024;
  return fmt::format("{:.1f} {}iB", size, prefixes.front());
}

std::string CopyBar(const CopyReport& copy) {
  // The total is an estimate, so the bar is never full while there is work.
  const std::uint64_t percent = std::min<std::uint64_t>(
      100 * copy.rows / std::max<std::uint64_t>(copy.estimated_rows, 1), 99);
  return fmt::format(
      "[{:.<{}}] {:>2}%  {} of about {} rows  {}{}", std::string(percent * kBarCells / 100, '#'),
      kBarCells, percent, copy.rows, copy.estimated_rows,
      copy.seconds_left ? ClockText(*copy.seconds_left) + " left  " : "", copy.table);
}

std::string StreamLine(const WorkerReport& report, double rows_per_second) {
  std::string line = fmt::format("{}  {:.0f} rows/s", NameOf(report.state), rows_per_second);
  if (report.lag_seconds) line += fmt::format("  lag {} s", *report.lag_seconds);
  if (report.lag_bytes) line += fmt::format("  {} behind", SizeText(*report.lag_bytes));
  if (report.position) line += fmt::format("  at {}", report.position->token);
  return line;
}

TerminalLine::TerminalLine(const StatusTracker& tracker, bool records_on_stdout) {
  if (isatty(STDERR_FILENO) == 0 || GetEnv("TERM") == "dumb") return;
  // Even through a pipe, records may reach the same screen and run into the line.
  std::error_code unknown;
  if (records_on_stdout && !std::filesystem::is_regular_file("/dev/stdout", unknown)) return;
  thread_ = std::jthread(KeepDrawing, std::cref(tracker));
}

}  // namespace vastcdc::cli
