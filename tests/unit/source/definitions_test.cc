#include "tests/unit/support/testing.h"
#include "worker/source/postgres/schema/key_memory.h"

namespace vastcdc::postgres {
namespace {

class KeyMemoryTest : public testing::Test {
 protected:
  // One round of the worker: it reads the catalog, and stores the keys that it is given.
  TableKeys Round(const TableKeys& today, std::uint64_t delivered, std::uint64_t log_end) {
    stored_.progress = Progress{.position = Lsn(delivered)};
    return stored_.keys = memory_->Update(stored_, today, Lsn(log_end));
  }

  std::optional<KeyMemory> memory_{std::in_place};
  Checkpoint stored_;
  const TableKeys one_{{1, {"id"}}};
};

TEST_F(KeyMemoryTest, KnowsANewTableAtOnce) {
  EXPECT_EQ(memory_->Update({}, one_, Lsn(100)), one_);
  EXPECT_EQ(memory_->Find(1), one_.at(1));
  EXPECT_EQ(memory_->Find(2), std::nullopt);
}

TEST_F(KeyMemoryTest, KeepsADroppedTableUntilItsChangesAreDelivered) {
  Round(one_, 0, 100);
  EXPECT_EQ(Round({}, 100, 200), one_);
  EXPECT_EQ(Round({}, 199, 300), one_);
  EXPECT_EQ(Round({}, 200, 400), TableKeys());
  EXPECT_EQ(memory_->Find(1), std::nullopt);
}

TEST_F(KeyMemoryTest, KeepsAFormerKeyAcrossARestart) {
  const TableKeys altered{{1, {"tenant", "id"}}};
  Round(one_, 0, 100);
  Round(altered, 100, 200);
  memory_.emplace();
  EXPECT_EQ(Round(altered, 250, 300), one_);
  EXPECT_EQ(Round(altered, 300, 400), altered);
}

TEST_F(KeyMemoryTest, KeepsAShortLivedTablePastAnEarlierHandover) {
  const TableKeys brief{{2, {"k"}}};
  Round(one_, 0, 100);
  Round({}, 100, 200);
  Round(brief, 100, 300);
  EXPECT_EQ(Round({}, 200, 400), brief);
  EXPECT_EQ(Round({}, 400, 500), TableKeys());
}

TEST_F(KeyMemoryTest, KeepsFormerLabelsUntilTheirChangesAreDelivered) {
  const UserType before{.labels = {"sad", "ok"}};
  const UserType after{.labels = {"sad", "fine"}};
  const auto round = [&](std::uint64_t delivered) {
    return memory_->UpdateTypes({{9, before}}, Progress{.position = Lsn(delivered)}, {{9, after}},
                                Lsn(200));
  };
  EXPECT_EQ(round(100), (UserTypes{{9, before}}));
  EXPECT_THAT(memory_->FindType(9), testing::ElementsAre(before, after));
  EXPECT_EQ(round(200), (UserTypes{{9, after}}));
  EXPECT_THAT(memory_->FindType(9), testing::ElementsAre(after));
}

}  // namespace
}  // namespace vastcdc::postgres
