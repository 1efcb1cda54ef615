#include "worker/status/report_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "common/base/log.h"
#include "worker/checkpoint/causes.h"
#include "worker/status/status_json.h"

namespace vastcdc {
namespace {

constexpr Duration kReportFilePeriod = 1s;
constexpr Duration kLeastRewriteSpacing = 100ms;
constexpr std::size_t kMaxReportBytes = 16 << 20;

// Each is a byte of the lock file. A second worker can be waiting for the slot.
enum class ReportLock { kAlive, kStreaming, kWriting };

std::string ReportPath(const std::string& checkpoint_path) { return checkpoint_path + ".report"; }
std::string ReportLockPath(const std::string& checkpoint_path) {
  return ReportPath(checkpoint_path) + ".lock";
}

struct flock ByteOf(ReportLock which, std::int16_t type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(which), .l_len = 1};
}

bool SetReportLock(const UniqueFd& file, ReportLock which, std::int16_t type) {
  struct flock byte = ByteOf(which, type);
  return fcntl(file.get(), F_OFD_SETLK, &byte) == 0;
}

// It takes no lock itself, so asking disturbs nobody.
bool IsHeldByAnother(const UniqueFd& file, ReportLock which) {
  struct flock byte = ByteOf(which, F_WRLCK);
  return fcntl(file.get(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

[[noreturn]] void RefuseReport(std::string_view action, const std::string& path) {
  throw Error(kStateDirUnusable, "cannot {} {}: {}", action, path, ErrnoText(errno));
}

// Unlike ReplaceFile, it does not wait for the disk: no report needs to outlast a power cut.
void ReplaceReport(const std::string& path, std::string_view text) {
  const std::string draft = DraftPath(path);
  const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) RefuseReport("create", draft);
  WriteAll(file.get(), text, draft, kStateDirUnusable);
  if (rename(draft.c_str(), path.c_str()) != 0) RefuseReport("replace", path);
}

}  // namespace

ReportWriter::ReportWriter(std::string checkpoint_path, StatusTracker& tracker)
    : checkpoint_path_(std::move(checkpoint_path)),
      tracker_(tracker),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void ReportWriter::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    TryToWrite();
    SleepFor(kLeastRewriteSpacing, stop);
    tracker_.AwaitUpdate(kReportFilePeriod - kLeastRewriteSpacing, stop);
  }
  // A first start that was refused leaves nothing behind.
  if (access(checkpoint_path_.c_str(), F_OK) != 0) return RemoveReport(checkpoint_path_);
  TryToWrite();
}

void ReportWriter::TryToWrite() {
  try {
    Write();
    failing_ = false;
  } catch (const Error& error) {
    if (!std::exchange(failing_, true)) log::Warn("cannot report the status: {}", error.detail());
  }
  SetReportLock(lock_, ReportLock::kWriting, F_UNLCK);
}

void ReportWriter::Write() {
  const std::string lock_path = ReportLockPath(checkpoint_path_);
  if (!lock_ || access(lock_path.c_str(), F_OK) != 0) {
    lock_ = UniqueFd(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  }
  if (!lock_ || !SetReportLock(lock_, ReportLock::kAlive, F_RDLCK)) RefuseReport("lock", lock_path);
  const WorkerReport report = tracker_.Read();
  // Only the holder of the slot measures the lag.
  const bool streams = report.state == WorkerReport::State::kStreaming || report.lag_bytes;
  SetReportLock(lock_, ReportLock::kStreaming, streams ? F_RDLCK : F_UNLCK);
  if (!streams && IsHeldByAnother(lock_, ReportLock::kStreaming)) return;
  if (!SetReportLock(lock_, ReportLock::kWriting, F_WRLCK)) return;
  ReplaceReport(ReportPath(checkpoint_path_), Text(report));
}

std::string ReportWriter::Text(const WorkerReport& report) {
  const bool moved = std::exchange(position_, report.position) != report.position;
  if (moved || report.lag_bytes.value_or(0) == 0) moved_at_ = Now();
  kube::Json status = StatusJson(report);
  kube::Json& process = status["process"];
  process["pid"] = getpid();
  process["stillSeconds"] = (Now() - moved_at_) / 1s;
  if (!report.snapshot) process["rowsOfTransaction"] = tracker_.rows_of_transaction();
  if (report.retained_wal_bytes) status["source"]["retainedWalBytes"] = *report.retained_wal_bytes;
  if (report.retention_left_seconds) {
    status["source"]["retentionLeftSeconds"] = *report.retention_left_seconds;
  }
  return status.dump(-1, ' ', false, kube::Json::error_handler_t::replace);
}

SavedReport ReadReport(const std::string& checkpoint_path) {
  const UniqueFd lock(open(ReportLockPath(checkpoint_path).c_str(), O_RDONLY | O_CLOEXEC));
  const bool lives = lock && IsHeldByAnother(lock, ReportLock::kAlive);
  return {ReadFile(ReportPath(checkpoint_path), kMaxReportBytes, kStateDirUnusable), lives};
}

void RemoveReport(const std::string& checkpoint_path) {
  const std::string report = ReportPath(checkpoint_path);
  for (const std::string& path : {report, DraftPath(report), ReportLockPath(checkpoint_path)}) {
    unlink(path.c_str());
  }
}

}  // namespace vastcdc
