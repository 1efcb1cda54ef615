#include "worker/checkpoint/file_backend.h"

#include <sys/stat.h>

#include <filesystem>
#include <thread>

#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

class FileBackendTest : public testing::Test {
 protected:
  std::unique_ptr<CheckpointBackend> Open() {
    return OpenFileBackend(folder_.path() + "/a/b", "c");
  }
  void Put(const std::string& text) {
    Open()->Modify([&](const auto&) { return text; });
  }

  ScratchFolder folder_;
  std::unique_ptr<CheckpointBackend> backend_ = Open();
};

TEST_F(FileBackendTest, ReplacesTheFileWholeAndOnlyForAChange) {
  const auto inode = [&] {
    struct stat facts{};
    EXPECT_EQ(stat(backend_->name().c_str(), &facts), 0);
    return facts.st_ino;
  };
  Put("first");
  const ino_t first = inode();
  Put("first");
  EXPECT_EQ(inode(), first);
  Put("next");
  EXPECT_NE(inode(), first);
  EXPECT_EQ(backend_->Read(), "next");
}

TEST_F(FileBackendTest, NoWriterComesBetweenReadAndWrite) {
  const auto append = [&] {
    for (int i = 0; i < 5; ++i) {
      Open()->Modify([](const std::optional<std::string>& text) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        return text.value_or("") + "x";
      });
    }
  };
  std::jthread other(append);
  append();
  other.join();
  EXPECT_EQ(backend_->Read(), std::string(10, 'x'));
}

TEST_F(FileBackendTest, DoesNotWaitForEverForAFrozenWriter) {
  backend_->Modify([&](const auto&) { return ReasonOf([&] { Put("inner"); }); });
  EXPECT_EQ(backend_->Read(), "CheckpointUnavailable");
}

TEST_F(FileBackendTest, FailedWriteKeepsTheOldText) {
  Put("first");
  std::filesystem::create_directory(backend_->name() + ".new");
  EXPECT_EQ(ReasonOf([&] { Put("next"); }), "CheckpointUnavailable");
  EXPECT_EQ(backend_->Read(), "first");
}

TEST_F(FileBackendTest, ClearLeavesNothingEvenAfterACrashAndCanBeRepeated) {
  Put("first");
  folder_.Write("a/b/c.new", "half a dra");
  backend_->Clear();
  backend_->Clear();
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path() + "/a/b"));
}

TEST_F(FileBackendTest, RefusesAFolderThatIsAFile) {
  EXPECT_EQ(ReasonOf([&] { (void)OpenFileBackend(folder_.Write("file", ""), "c"); }),
            "StateDirUnusable");
}

}  // namespace
}  // namespace vastcdc
