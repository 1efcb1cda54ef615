#include "worker/checkpoint/file_backend.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "common/base/file.h"
#include "common/base/wait.h"
#include "worker/checkpoint/causes.h"

namespace vastcdc {
namespace {

constexpr std::size_t kMaxCheckpointBytes = 16 << 20;
constexpr Duration kLockWait = 2s;

class FileBackend : public CheckpointBackend {
 public:
  explicit FileBackend(std::string path) : path_(std::move(path)), lock_path_(path_ + ".lock") {}

  [[nodiscard]] std::string name() const override { return path_; }

  std::optional<std::string> Read() override {
    return ReadFile(path_, kMaxCheckpointBytes, kCheckpointUnavailable);
  }

  void Modify(const Edit& edit) override {
    const UniqueFd lock = Lock();
    const std::optional<std::string> before = Read();
    const std::string after = edit(before);
    if (after != before) ReplaceFile(path_, after, kCheckpointUnavailable);
  }

  void Clear() override {
    for (const std::string& path : {path_, DraftPath(path_), lock_path_}) {
      if (unlink(path.c_str()) != 0 && errno != ENOENT) Fail("remove", path);
    }
  }

  std::map<std::string, std::string> ReadOthers() override {
    const std::filesystem::path own(path_);
    std::map<std::string, std::string> others;
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator(own.parent_path(), unlisted)) {
      const std::filesystem::path& path = entry.path();
      if (path.filename() == own.filename() || path.extension() != own.extension() ||
          !entry.is_regular_file(unlisted)) {
        continue;
      }
      try {
        others[path] = ReadFile(path, kMaxCheckpointBytes, kCheckpointUnavailable).value_or("");
      } catch (const Error&) {
        continue;  // It may be another user's.
      }
    }
    return others;
  }

 private:
  // The holder may be a frozen process, so the wait has an end.
  [[nodiscard]] UniqueFd Lock() const {
    UniqueFd file(open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file) Fail("open", lock_path_);
    const auto locked = [&] {
      if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return true;
      if (errno != EWOULDBLOCK) Fail("lock", lock_path_);
      return false;
    };
    if (!WaitUntil(locked, kLockWait, 5ms)) Fail("lock", lock_path_);
    return file;
  }

  [[noreturn]] static void Fail(std::string_view action, const std::string& path) {
    throw Error(kCheckpointUnavailable, "cannot {} {}: {}", action, path, ErrnoText(errno));
  }

  std::string path_;
  std::string lock_path_;
};

[[noreturn]] void RefuseStateDir(const std::string& path, int code) {
  throw Error(kStateDirUnusable, "cannot use {}: {}", path, ErrnoText(code));
}

}  // namespace

std::unique_ptr<CheckpointBackend> OpenFileBackend(const std::string& folder,
                                                   const std::string& name) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) RefuseStateDir(folder, error.value());
  if (access(folder.c_str(), R_OK | W_OK | X_OK) != 0) RefuseStateDir(folder, errno);
  return PeekFileBackend(folder, name);
}

std::unique_ptr<CheckpointBackend> PeekFileBackend(const std::string& folder,
                                                   const std::string& name) {
  return std::make_unique<FileBackend>(folder + "/" + name);
}

void ProbeFileBackend(const std::string& folder, const std::string& name) {
  std::filesystem::path nearest = std::filesystem::absolute(folder);
  std::error_code unknown;
  while (symlink_status(nearest, unknown).type() == std::filesystem::file_type::not_found) {
    nearest = nearest.parent_path();
  }
  // The rights alone do not tell of a full disk, or of a file system that takes no files.
  std::string probe = nearest / ".vastcdc-XXXXXX";
  const UniqueFd file(mkostemp(probe.data(), O_CLOEXEC));
  if (!file) RefuseStateDir(folder, errno);
  unlink(probe.c_str());
  WriteAll(file.get(), name, folder, kStateDirUnusable);
  const std::string lock = fmt::format("{}/{}.lock", folder, name);
  if (access(lock.c_str(), R_OK | W_OK) != 0 && errno != ENOENT) RefuseStateDir(lock, errno);
}

}  // namespace vastcdc
