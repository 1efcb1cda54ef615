#include <algorithm>

#include "tests/unit/simulation/consumer.h"
#include "tests/unit/simulation/world.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::simulation {
namespace {

class DispatcherTest : public testing::Test {
 protected:
  DispatcherTest() {
    world_.database = MemoryDatabase(12);
    world_.database.first_rows.erase(kToasted);
    world_.database.first_rows.erase(kKeyless);
  }

  void RunUntil(const std::function<bool()>& done) {
    for (int turn = 0; !done(); ++turn) {
      ASSERT_LT(turn, 10'000);
      world_.StepAny();
    }
  }

  // The readers and the committer stand still meanwhile.
  void RunOnlyDispatcher() {
    for (int turn = 0; turn < 100; ++turn) world_.StepDispatcher();
  }

  void Update(int id, int value, bool visible = true) {
    MemoryDatabase& database = world_.database;
    const Rows rows = database.RowsAt(kKeyed, database.log.size());
    const Row old = *std::ranges::find(rows, id, &Row::id);
    database.log.push_back({{{kKeyed, old, Row{id, value, old.large}}}, visible});
  }

  void ExpectTopicEqualsTable() {
    ASSERT_TRUE(world_.Settle());
    EXPECT_EQ(Replicate(messages(), kKeyed),
              world_.database.RowsAt(kKeyed, world_.database.log.size()));
  }

  [[nodiscard]] std::vector<Message> messages() const { return ReadMessages(world_.broker); }
  [[nodiscard]] bool HasRecords() const { return !world_.broker.records.empty(); }

  World world_{/*exactly_once=*/true, /*seed=*/1};
};

TEST_F(DispatcherTest, DeliversChangesWhileTheReadersOfACopyAreStuck) {
  RunUntil([&] { return HasRecords(); });
  Update(0, 77);
  RunOnlyDispatcher();
  EXPECT_EQ(std::ranges::count(messages(), 77, [](const Message& one) { return one.row.value; }),
            1);
  EXPECT_LT(messages().size(), 12);
  ExpectTopicEqualsTable();
}

TEST_F(DispatcherTest, GivesTheStreamItsTimeAfterEachChunkHoweverLongThatTook) {
  world_.database = MemoryDatabase(60);
  world_.database.first_rows.erase(kToasted);
  world_.database.first_rows.erase(kKeyless);
  const std::size_t& copied = world_.broker.snapshot_writes;
  const auto run_readers = [&] {
    for (World::Thread& thread : world_.threads) {
      for (; !thread.jobs.empty(); thread.jobs.pop_front()) thread.jobs.front()();
    }
  };
  RunUntil([&] { return copied >= 10; });
  for (int value = 1; value <= 40; ++value) Update(0, 1000 + value);
  world_.StepDispatcher();
  world_.now += 200ms;  // The stream has had its time, so one chunk is due.
  const std::size_t before = copied;
  for (int turn = 0; turn < 20; ++turn) {
    run_readers();
    const std::size_t earlier = copied;
    world_.StepDispatcher();
    if (copied > earlier) world_.now += 200ms;
  }
  EXPECT_EQ(copied - before, world_.limits.chunk_rows);
  ExpectTopicEqualsTable();
}

TEST_F(DispatcherTest, DeliversChangesWhileAResyncCompares) {
  ASSERT_TRUE(world_.Settle());
  world_.Kill();
  Update(2, 66);
  world_.database.slot.reset();
  RunUntil([&] { return world_.database.views_open > 0; });
  RunOnlyDispatcher();
  Update(0, 77);
  RunOnlyDispatcher();
  EXPECT_EQ(messages().back().row.value, 77);
  ExpectTopicEqualsTable();
  EXPECT_EQ(messages().size(), 12 + 2);
  EXPECT_EQ(messages().back().row.value, 66);
}

TEST_F(DispatcherTest, ReadsOneTableWithAsManyReadersAsParallelismAllows) {
  world_.pipeline.snapshot.parallelism = 3;
  world_.limits.chunk_rows = 1;
  std::size_t most = 0;
  RunUntil([&] {
    most = std::max(most, world_.threads.size());
    return world_.broker.records.size() == 12;
  });
  EXPECT_EQ(most, 2 + 3);
  ExpectTopicEqualsTable();
  EXPECT_EQ(messages().size(), 12);
  EXPECT_EQ(world_.threads.size(), 2);
}

TEST_F(DispatcherTest, OpensNoViewUntilAStreamedCommitIsVisible) {
  world_.StepDispatcher();
  Update(0, 77, /*visible=*/false);
  for (int turn = 0; turn < 1000; ++turn) world_.StepAny();
  EXPECT_EQ(world_.database.slot, world_.database.log.size());
  EXPECT_FALSE(HasRecords());
  ExpectTopicEqualsTable();
}

TEST_F(DispatcherTest, ClosesAViewThatTheStuckDispatcherLeavesUnread) {
  RunUntil([&] { return world_.database.views_open > 0; });
  for (const Duration later : {0s, 31s}) {
    for (World::Thread& thread : world_.threads) thread.tick(world_.now + later);
  }
  EXPECT_EQ(world_.database.views_open, 0);
  ExpectTopicEqualsTable();
}

TEST_F(DispatcherTest, StartsACopyOverWhoseKeysHaveLostTheirMeaning) {
  world_.StepDispatcher();
  world_.Kill();
  Checkpoint checkpoint = world_.checkpoint();
  TrackedTables tables = *checkpoint.progress->tables;
  tables.state.snapshots[kKeyed] = {.phase = TableSnapshot::Phase::kRunning,
                                    .ranges = {{"void", ""}}};
  checkpoint.progress->tables = SharedTables(tables);
  world_.set_checkpoint(checkpoint);
  ExpectTopicEqualsTable();
}

TEST_F(DispatcherTest, DeletesEachRowOfADroppedTableOnce) {
  ASSERT_TRUE(world_.Settle());
  world_.database.first_rows.erase(kKeyed);
  world_.database.log.emplace_back();
  RunUntil([&] { return world_.broker.records.size() > 12; });
  world_.Kill();
  ASSERT_TRUE(world_.Settle());
  EXPECT_EQ(Replicate(messages(), kKeyed), Rows());
  EXPECT_EQ(messages().size(), 12 + 12);
  EXPECT_NE(world_.broker.records.back().former_table, "");
}

TEST_F(DispatcherTest, RefillsATopicThatHasLostRecords) {
  ASSERT_TRUE(world_.Settle());
  world_.broker.records.resize(5);
  Update(0, 77);
  RunUntil([&] { return world_.broker.records.size() > 12; });
  ExpectTopicEqualsTable();
  EXPECT_EQ(messages().size(), 12 + 1);
}

TEST_F(DispatcherTest, ReportsALostTopicWhileTheStreamIsStillBehind) {
  ASSERT_TRUE(world_.Settle());
  world_.Kill();
  world_.broker.records.clear();
  for (int value = 1; value <= 40; ++value) Update(0, 1000 + value);
  for (int turn = 0; turn < 5; ++turn) world_.StepDispatcher();
  ASSERT_LT(world_.broker.records.size(), 40);
  EXPECT_THAT(
      world_.report().divergence.value_or(DivergenceReport()).first,
      testing::Contains(testing::Field(&DivergedTable::reason, DivergedTable::Reason::kRepairing)));
}

TEST_F(DispatcherTest, FinishesAResyncOfATableThatNeverStopsChanging) {
  ASSERT_TRUE(world_.Settle());
  world_.Kill();
  Update(2, 66);
  world_.database.slot.reset();
  world_.limits.overlay_bytes = 0;
  world_.StepDispatcher();
  for (int turn = 0; std::ranges::none_of(world_.broker.records,
                                          [](const KeptRecord& record) {
                                            return record.snapshot &&
                                                   record.value.find("\"66\"") != std::string::npos;
                                          });
       ++turn) {
    ASSERT_LT(turn, 2000);
    if (turn % 5 == 0) Update(0, 100 + turn);
    world_.StepAny();
  }
  ExpectTopicEqualsTable();
}

}  // namespace
}  // namespace vastcdc::simulation
