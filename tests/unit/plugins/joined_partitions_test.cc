#include "worker/source/postgres/schema/joined_partitions.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

// The table 1 is captured, and the stream stands at 5.
class JoinedPartitionsTest : public testing::Test {
 protected:
  using Ids = std::vector<TableId>;

  static CatalogRow Root() { return {{.name = {"s", "t"}, .id = 1}}; }

  static CatalogRow Part(TableId id, TableId parent, std::uint32_t attached_by = 0) {
    return {{.name = {"s", std::to_string(id)},
             .id = 1,
             .root = TableName{"s", "t"},
             .partition = id,
             .attached_by = attached_by},
            parent};
  }

  // The partitions that count only from this poll on.
  Ids Poll(std::vector<CatalogRow> today) {
    read_by_ = Lsn(read_by_.offset() + 10);
    const auto entries = MarkJoinedPartitions(versions_, std::move(today), read_by_);
    versions_ = versions_.Next(entries, read_by_, Lsn(5));
    Ids joined;
    for (const TableVersion& entry : entries) {
      if (entry.since == read_by_) joined.push_back(entry.partition);
    }
    return joined;
  }

  TableVersions versions_;
  Lsn read_by_;
};

TEST_F(JoinedPartitionsTest, OnlyAnAttachedPartitionHasChangesThatDoNotCount) {
  EXPECT_EQ(Poll({Root(), Part(10, 1)}), Ids());
  EXPECT_EQ(Poll({Root(), Part(10, 1), Part(11, 10), Part(2, 1, 9)}), Ids{2});
  EXPECT_EQ(Poll({Root(), Part(10, 1), Part(11, 10), Part(2, 1, 9)}), Ids());
  EXPECT_EQ(versions_.Find({"s", "11"}, Lsn())->since, Lsn());
  EXPECT_EQ(versions_.Find({"s", "2"}, Lsn())->since, Lsn(20));
}

TEST_F(JoinedPartitionsTest, ItsOwnPartitionsJoinWithIt) {
  Poll({Root()});
  EXPECT_EQ(Poll({Root(), Part(3, 1, 9), Part(12, 3), Part(13, 12)}), (Ids{3, 12, 13}));
}

TEST_F(JoinedPartitionsTest, ADetachedOneJoinsAgain) {
  Poll({Root(), Part(10, 1, 9)});
  EXPECT_EQ(Poll({Root(), Part(10, 1, 11)}), Ids{10}) << "it was detached between two polls";
  Poll({Root()});
  EXPECT_EQ(Poll({Root(), Part(10, 1, 11)}), Ids{10});
}

TEST_F(JoinedPartitionsTest, SoDoesOneThatTookAnotherTablesName) {
  Poll({Root(), {{.name = {"s", "10"}, .id = 2}}});
  EXPECT_EQ(Poll({Root(), Part(10, 1)}), Ids{10});
  EXPECT_EQ(Poll({Root(), Part(10, 1)}), Ids());
}

}  // namespace
}  // namespace vastcdc::postgres
