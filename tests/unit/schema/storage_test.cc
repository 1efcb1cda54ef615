#include "worker/schema/storage.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::schema {
namespace {

// The table 1 is unchanged, while the database's version goes from `before` to `now`.
SubscriptionState AfterDdlElsewhere(std::uint32_t before, std::uint32_t now) {
  Pipeline pipeline;
  pipeline.tables.selection.include = {TablePattern::Parse("s.*").value()};
  pipeline.kafka.format = MessageFormat::kCanal;
  TrackedTables tracked;
  tracked.fingerprints[1] = {};
  tracked.definitions = Shared(TableDefinitions{.storage = {{1, {.database_version = before}}}});
  CapturedTables poll{.find_repair = [](const auto&...) { return Repair(); }};
  poll.tables[1] = {
      .name = {"s", "t"},
      .storage = std::make_shared<const TableStorage>(TableStorage{.database_version = now})};
  const Outcome outcome =
      FollowStorage(Subscription(pipeline, {}).With(Shared(tracked)), poll, 50).value();
  EXPECT_EQ(outcome.tables.definitions->storage.at(1).database_version, now);
  EXPECT_THAT(outcome.restarted, testing::IsEmpty());
  return outcome.tables.state;
}

TEST(FollowStorageTest, DdlThatCanHideChangesDefersAResyncOfAnUntouchedTable) {
  const SubscriptionState state = AfterDdlElsewhere(7, 8);
  EXPECT_THAT(state.snapshots, testing::IsEmpty());
  const Repair& repair = state.deferred.at(1);
  EXPECT_EQ(repair.trigger, Repair::Trigger::kLoss);
  EXPECT_EQ(repair.added.since, 50U);
  EXPECT_TRUE(repair.removed);
}

TEST(FollowStorageTest, ToBeginOrEndWatchingAllDdlResyncsNothing) {
  EXPECT_THAT(AfterDdlElsewhere(0, 8).deferred, testing::IsEmpty());
  EXPECT_THAT(AfterDdlElsewhere(7, 0).deferred, testing::IsEmpty());
}

TEST(BeginDeferredTest, AnUnrepairedTableWaitsForARequestOnlyWhereDdlCanHideChanges) {
  TrackedTables tracked;
  tracked.definitions = Shared(TableDefinitions{.storage = {{1, {.database_version = 7}}}});
  for (const TableId id : {1U, 2U}) {
    tracked.fingerprints[id] = {};
    tracked.state.unrepaired[id] = {};
    tracked.state.deferred[id] = Repair::Of(Repair::Trigger::kLoss, 50, "");
  }
  const auto snapshots = BeginDeferred(tracked, {1, 2}).value().tables.state.snapshots;
  EXPECT_EQ(snapshots.at(1).repair.value().trigger, Repair::Trigger::kDdl);
  EXPECT_EQ(snapshots.at(2).repair.value().trigger, Repair::Trigger::kLoss);
}

TEST(RepairUnwatchedTest, OnlyWhereDdlCanHideChanges) {
  TrackedTables tracked;
  CapturedTables poll;
  for (const TableId id : {0U, 1U}) {
    tracked.fingerprints[id] = {};
    poll.tables[id].storage =
        std::make_shared<const TableStorage>(TableStorage{.database_version = id});
  }
  RepairUnwatched(tracked, poll, 50);
  EXPECT_EQ(tracked.state.deferred.size(), 1U);
  EXPECT_EQ(tracked.state.deferred.at(1).added.since, 50U);
}

}  // namespace
}  // namespace vastcdc::schema
