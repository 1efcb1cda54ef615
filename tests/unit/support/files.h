#pragma once

#include <string>

namespace vastcdc {

// The content of a file in the repository, by its path from the root.
std::string ReadSourceFile(const std::string& path);

// A new folder that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  // Makes the folders on the way too, and returns the file's path.
  std::string Write(const std::string& name, const std::string& content) const;

 private:
  std::string path_;
};

}  // namespace vastcdc
