#include "worker/source/postgres/schema/unlogged_changes.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

// The table 1 is captured, and the stream stands at 5.
class UnloggedChangesTest : public testing::Test {
 protected:
  static CatalogRow Root(StorageInfo storage = {}) {
    return {{.name = {"s", "t"}, .id = 1, .storage = storage}};
  }

  static CatalogRow Part(TableId id, TableId parent, StorageInfo storage = {}) {
    return {{.name = {"s", std::to_string(id)},
             .id = 1,
             .root = TableName{"s", "t"},
             .partition = id,
             .storage = storage},
            parent};
  }

  // Whether the table needs a copy after this poll.
  bool Poll(std::vector<CatalogRow> today) {
    rules_.read_by = Lsn(rules_.read_by.offset() + 10);
    versions_ = versions_.Next(FindUnloggedChanges(versions_, std::move(today), rules_),
                               rules_.read_by, delivered_);
    const TableVersion* root = versions_.Find(1, rules_.read_by);
    return root != nullptr &&
           std::exchange(hash_, root->storage.unlogged_changes) != root->storage.unlogged_changes;
  }

  UnloggedChangeRules rules_{.may_have_rows = [](TableId id) { return id >= 10; }};
  TableVersions versions_;
  Lsn delivered_{5};
  std::uint32_t hash_ = 0;
};

TEST_F(UnloggedChangesTest, ARewriteMayHideAnUnloggedLoad) {
  rules_.can_be_unlogged = true;
  EXPECT_FALSE(Poll({Root({.file = 1})}));
  CatalogRow truncated = Root({.file = 2});
  truncated.looks_truncated = true;
  EXPECT_FALSE(Poll({truncated}));
  EXPECT_TRUE(Poll({Root({.file = 3})}));
  EXPECT_FALSE(Poll({Root({.file = 3, .toast = 7})})) << "it gained a column";
  EXPECT_FALSE(Poll({Root({.file = 4, .toast = 7})})) << "TRUNCATE or VACUUM FULL";
  EXPECT_TRUE(Poll({Root({.file = 5, .toast = 8})}));
  EXPECT_FALSE(Poll({Root({.file = 5, .toast = 8}), Part(2, 1, {.file = 6})}));
  EXPECT_TRUE(Poll({Root({.file = 5, .toast = 8}), Part(2, 1, {.file = 7})}));
}

TEST_F(UnloggedChangesTest, OnlyAPartitionThatMayBringRowsIsOne) {
  EXPECT_FALSE(Poll({Root(), Part(10, 1, {.attached_by = 9})})) << "the first copy has it";
  EXPECT_FALSE(Poll(
      {Root(), Part(10, 1, {.attached_by = 9}), Part(11, 10), Part(2, 1, {.attached_by = 9})}));
  EXPECT_EQ(versions_.Find({"s", "11"}, Lsn())->since, Lsn());
  EXPECT_EQ(versions_.Find({"s", "2"}, Lsn())->since, Lsn(20));
  EXPECT_TRUE(Poll({Root(), Part(3, 1, {.attached_by = 9}), Part(12, 3)}));
  EXPECT_FALSE(Poll({Root(), Part(3, 1, {.attached_by = 9}), Part(12, 3)}));
  EXPECT_TRUE(Poll({Root(), Part(10, 1, {.attached_by = 9})})) << "it had been detached";
  EXPECT_TRUE(Poll({Root(), Part(10, 1, {.attached_by = 11})})) << "so it had, between two polls";
}

TEST_F(UnloggedChangesTest, SoIsAPartitionThatTookAnotherTablesName) {
  Poll({Root(), {{.name = {"s", "10"}, .id = 2}}});
  EXPECT_TRUE(Poll({Root(), Part(10, 1)}));
  EXPECT_FALSE(Poll({Root(), Part(10, 1)}));
}

TEST_F(UnloggedChangesTest, ATableThatReturnsHasHadOne) {
  Poll({Root()});
  Poll({});
  EXPECT_TRUE(Poll({Root()}));
}

TEST_F(UnloggedChangesTest, ANewFileIsOneWhereTruncateIsNotSent) {
  Poll({Root({.file = 1})});
  EXPECT_FALSE(Poll({Root({.file = 2})}));
  rules_.hides_truncate = true;
  EXPECT_FALSE(Poll({Root({.file = 2})}));
  EXPECT_TRUE(Poll({Root({.file = 3})}));
}

}  // namespace
}  // namespace vastcdc::postgres
