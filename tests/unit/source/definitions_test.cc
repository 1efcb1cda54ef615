#include "worker/source/postgres/schema/definitions.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

using db::TableKeys;

class DefinitionsTest : public testing::Test {
 protected:
  // One poll of the worker: it reads the catalog, and stores the keys that it is given.
  TableKeys Poll(const TableKeys& today, std::uint64_t delivered, std::uint64_t log_end) {
    definitions_.keys.Update(stored_, today, Lsn(log_end), Lsn(delivered));
    return stored_ = definitions_.keys.current;
  }

  Definitions definitions_;
  TableKeys stored_;
  const TableKeys one_{{1, {"id"}}};
};

TEST_F(DefinitionsTest, KnowsANewTableAtOnce) {
  definitions_.keys.Update({}, one_, Lsn(100), std::nullopt);
  EXPECT_EQ(definitions_.keys.current, one_);
  EXPECT_EQ(definitions_.FindKey(1), one_.at(1));
  EXPECT_EQ(definitions_.FindKey(2), std::nullopt);
}

TEST_F(DefinitionsTest, KeepsADroppedTableUntilItsChangesAreDelivered) {
  Poll(one_, 0, 100);
  EXPECT_EQ(Poll({}, 100, 200), one_);
  EXPECT_EQ(Poll({}, 199, 300), one_);
  EXPECT_EQ(Poll({}, 200, 400), TableKeys());
  EXPECT_EQ(definitions_.FindKey(1), std::nullopt);
}

TEST_F(DefinitionsTest, KeepsAFormerKeyAcrossARestart) {
  const TableKeys altered{{1, {"tenant", "id"}}};
  Poll(one_, 0, 100);
  Poll(altered, 100, 200);
  definitions_ = {};
  EXPECT_EQ(Poll(altered, 250, 300), one_);
  EXPECT_EQ(Poll(altered, 300, 400), altered);
}

TEST_F(DefinitionsTest, KeepsAShortLivedTablePastAnEarlierHandover) {
  const TableKeys brief{{2, {"k"}}};
  Poll(one_, 0, 100);
  Poll({}, 100, 200);
  Poll(brief, 100, 300);
  EXPECT_EQ(Poll({}, 200, 400), brief);
  EXPECT_EQ(Poll({}, 400, 500), TableKeys());
}

TEST_F(DefinitionsTest, KeepsFormerLabelsUntilTheirChangesAreDelivered) {
  const UserType before{.labels = {"sad", "ok"}};
  const UserType after{.labels = {"sad", "fine"}};
  const auto poll = [&](std::uint64_t delivered) {
    definitions_.types.Update({{9, before}}, {{9, after}}, Lsn(200), Lsn(delivered));
    return definitions_.types.current;
  };
  EXPECT_EQ(poll(100), (UserTypes{{9, before}}));
  EXPECT_THAT(definitions_.FindType(9), testing::ElementsAre(before, after));
  EXPECT_EQ(poll(200), (UserTypes{{9, after}}));
  EXPECT_THAT(definitions_.FindType(9), testing::ElementsAre(after));
}

}  // namespace
}  // namespace vastcdc::postgres
