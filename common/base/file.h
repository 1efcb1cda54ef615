#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/base/error.h"

// Files and descriptors. A failure throws the Cause that the caller gives.
namespace vastcdc {

// Owns a file descriptor; a negative one means none.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Nothing if the file does not exist. Reading stops with an error past `limit` bytes.
[[nodiscard]] std::optional<std::string> ReadFile(const std::string& path, std::size_t limit,
                                                  const Cause& cause);

// `name` describes the descriptor in errors.
void WriteAll(int fd, std::string_view bytes, std::string_view name, const Cause& cause);

// After a crash or a power cut, the file holds either its old content or the new.
void ReplaceFile(const std::string& path, std::string_view content, const Cause& cause);
// Where ReplaceFile writes first. A crash can leave this file behind.
[[nodiscard]] inline std::string DraftPath(const std::string& path) { return path + ".new"; }

// Gives a secret to a library that wants a path, without putting it on a disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content);

  // Valid in this process, while the object lives.
  [[nodiscard]] std::string path() const;

 private:
  UniqueFd file_;
};

[[nodiscard]] std::optional<std::string> GetEnv(const std::string& name);
// TMPDIR, or /tmp.
[[nodiscard]] std::string TempDirectory();

}  // namespace vastcdc
