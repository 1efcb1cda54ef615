#include "tests/unit/support/files.h"

#include <cstdlib>
#include <filesystem>

#include "common/base/file.h"

namespace vastcdc {

std::string ReadSourceFile(const std::string& path) {
  return ReadFile(VASTCDC_SOURCE_DIR "/" + path, 1U << 24U, kInternalError).value();
}

ScratchFolder::ScratchFolder() : path_(TempDirectory() + "/vastcdc-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw Error(kInternalError, "cannot make {}", path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::Write(const std::string& name, const std::string& content) const {
  const std::filesystem::path file = std::filesystem::path(path_) / name;
  std::filesystem::create_directories(file.parent_path());
  ReplaceFile(file, content, kInternalError);
  return file;
}

}  // namespace vastcdc
