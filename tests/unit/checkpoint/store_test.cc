#include "worker/checkpoint/store.h"

#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"
#include "worker/checkpoint/file_backend.h"

namespace vastcdc {
namespace {

class CheckpointStoreTest : public testing::Test {
 protected:
  std::unique_ptr<CheckpointBackend> NewBackend() {
    return OpenFileBackend(folder_.path(), "c.json");
  }

  static Checkpoint At(Checkpoint checkpoint, std::uint64_t position) {
    checkpoint.progress = Progress{.offset = {position}};
    return checkpoint;
  }

  ScratchFolder folder_;
  CheckpointStore ours_{NewBackend()};
  CheckpointStore theirs_{NewBackend()};
};

TEST_F(CheckpointStoreTest, LoadingChangesNothing) {
  EXPECT_EQ(ours_.Load(), Checkpoint());
  EXPECT_EQ(NewBackend()->Read(), std::nullopt);
}

TEST_F(CheckpointStoreTest, TakingOverKeepsThePositionAndFencesTheWorkerBefore) {
  const Checkpoint first = ours_.TakeOver();
  ours_.Save(At(first, 10));
  const Checkpoint second = theirs_.TakeOver();
  EXPECT_EQ(second, At({.epoch = 2}, 10));
  EXPECT_EQ(ReasonOf([&] { ours_.Save(At(first, 20)); }), "CheckpointFenced");
  EXPECT_EQ(ours_.Load(), second);
}

TEST_F(CheckpointStoreTest, SavingMendsACheckpointThatWasDeletedOrRestored) {
  const Checkpoint backup = ours_.TakeOver();
  const Checkpoint held = ours_.TakeOver();
  theirs_.Remove();
  ours_.Save(At(held, 10));
  EXPECT_EQ(ours_.Load(), At(held, 10));
  folder_.Write("c.json", WriteCheckpoint(backup));
  ours_.Save(At(held, 20));
  EXPECT_EQ(ours_.Load(), At(held, 20));
}

TEST_F(CheckpointStoreTest, NeverOverwritesWhatItCannotRead) {
  for (const auto& [text, reason] :
       {std::pair{"", "CheckpointDamaged"}, {R"({"version":99})", "CheckpointTooNew"}}) {
    const std::string path = folder_.Write("c.json", text);
    EXPECT_THAT(ErrorOf([&] { (void)ours_.TakeOver(); }),
                testing::StartsWith(reason + (": " + path)));
    EXPECT_EQ(ReasonOf([&] { ours_.Save({.epoch = 1}); }), reason);
    EXPECT_EQ(NewBackend()->Read(), text);
  }
}

}  // namespace
}  // namespace vastcdc
