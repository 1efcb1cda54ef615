#include "common/base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace vastcdc {
namespace {

[[noreturn]] void Fail(const Cause& cause, std::string_view action, std::string_view name) {
  throw Error(cause, "cannot {} {}: {}", action, name, ErrnoText(errno));
}

}  // namespace

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

std::optional<std::string> ReadFile(const std::string& path, std::size_t limit,
                                    const Cause& cause) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) Fail(cause, "open", path);
  std::string content;
  std::array<char, 16384> block{};
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) Fail(cause, "read", path);
    if (count > 0) content.append(block.data(), count);
    if (content.size() > limit) {
      throw Error(cause, "{} is larger than the limit of {} bytes", path, limit);
    }
  }
  return content;
}

void WriteAll(int fd, std::string_view bytes, std::string_view name, const Cause& cause) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) Fail(cause, "write to", name);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void ReplaceFile(const std::string& path, std::string_view content, const Cause& cause) {
  const std::string draft = DraftPath(path);
  const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) Fail(cause, "create", draft);
  WriteAll(file.get(), content, draft, cause);
  if (fsync(file.get()) != 0) Fail(cause, "sync", draft);
  if (rename(draft.c_str(), path.c_str()) != 0) Fail(cause, "replace", path);

  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  const UniqueFd directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory || fsync(directory.get()) != 0) Fail(cause, "sync", folder);
}

MemoryFile::MemoryFile(std::string_view content) : file_(memfd_create("secret", MFD_CLOEXEC)) {
  constexpr std::string_view kName = "a file in memory";
  // libpq refuses a key that others could read.
  if (!file_ || fchmod(file_.get(), S_IRUSR) != 0) Fail(kInternalError, "make", kName);
  WriteAll(file_.get(), content, kName, kInternalError);
}

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

std::optional<std::string> GetEnv(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): none is added.
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::string TempDirectory() {
  const std::string named = GetEnv("TMPDIR").value_or("");
  return named.empty() ? "/tmp" : named;
}

}  // namespace vastcdc
