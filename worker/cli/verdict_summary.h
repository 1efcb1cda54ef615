#pragma once

#include <string>

#include "common/base/file.h"
#include "worker/verify/verify.h"

// What `verify --summary` writes. The operator reads it as the pod's termination message and shows
// it in status.verify, so it holds no key and no value.
namespace vastcdc::cli {

// Kubernetes cuts a longer termination message.
inline constexpr std::size_t kMaxSummaryBytes = 4096;

// An error if the verdict shows neither that the topics agree nor that they differ.
[[nodiscard]] std::string SummaryOf(const Verdict& verdict);
[[nodiscard]] std::string SummaryOf(const Error& error);

// Opened first, so that a bad path does not cost a whole comparison.
class SummaryFile {
 public:
  // With an empty path, nothing is written.
  explicit SummaryFile(std::string path);

  void Write(const std::string& summary) const;

 private:
  std::string path_;
  UniqueFd file_;
};

}  // namespace vastcdc::cli
