#include "worker/cli/verdict_summary.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <nlohmann/json.hpp>

namespace vastcdc::cli {
namespace {

constexpr std::size_t kMostSummaryTables = 10;

constexpr Cause kVerifyIncomplete{"VerifyIncomplete", Recovery::kNeedsPerson,
                                  "The output of verify says more. Fix that, and verify again."};
constexpr Cause kSummaryUnwritable{"SummaryUnwritable", Recovery::kNeedsPerson,
                                   "Give --summary a file that can be written."};

std::string SummaryLine(const nlohmann::json& summary) {
  return summary.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string SummaryOf(const Verdict& verdict) {
  std::vector<std::string> differing;
  std::vector<std::string> not_compared;
  std::uint64_t missing_rows = 0;
  std::uint64_t extra_rows = 0;
  std::uint64_t differing_rows = 0;
  for (const TableVerdict& table : verdict.tables) {
    if (!table.obstacle.empty()) {
      not_compared.push_back(table.Label());
    } else if (!table.agrees()) {
      differing.push_back(table.Label());
      missing_rows += table.missing.count;
      extra_rows += table.extra.count;
      differing_rows += table.differing.count;
    }
  }
  if (differing.empty() && !not_compared.empty()) {
    return SummaryOf(Error(kVerifyIncomplete, "{} of {} tables could not be compared, such as {}",
                           not_compared.size(), verdict.tables.size(), not_compared.front()));
  }
  if (!differing.empty() && !verdict.worker_seen) {
    return SummaryOf(Error(kVerifyIncomplete,
                           "no worker was streaming, so the differences may be changes that wait "
                           "in the slot"));
  }

  nlohmann::json summary{{"agrees", verdict.agrees()},
                         {"tableCount", verdict.tables.size() - not_compared.size()},
                         {"notComparedTableCount", not_compared.size()},
                         {"differingTableCount", differing.size()},
                         {"missingRows", missing_rows},
                         {"extraRows", extra_rows},
                         {"differingRows", differing_rows}};
  differing.resize(std::min(differing.size(), kMostSummaryTables));
  for (;; differing.pop_back()) {
    summary["differingTables"] = differing;
    if (std::string line = SummaryLine(summary); line.size() <= kMaxSummaryBytes) return line;
  }
}

std::string SummaryOf(const Error& error) {
  for (std::string_view message = error.message();; message.remove_suffix(message.size() / 2)) {
    std::string line =
        SummaryLine({{"error", {{"reason", error.cause().reason}, {"message", message}}}});
    if (line.size() <= kMaxSummaryBytes) return line;
  }
}

SummaryFile::SummaryFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  // Written in place, because /dev/termination-log is a mount point.
  file_ = UniqueFd(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file_) throw Error(kSummaryUnwritable, "cannot write {}: {}", path_, ErrnoText(errno));
}

void SummaryFile::Write(const std::string& summary) const {
  if (file_) WriteAll(file_.get(), summary, path_, kSummaryUnwritable);
}

}  // namespace vastcdc::cli
