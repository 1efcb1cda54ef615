#include "worker/pipeline/topic_watch.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

// The topic t has two partitions, which end at 10 and 20.
class TopicWatchTest : public testing::Test {
 protected:
  using Names = std::set<std::string>;

  TopicWatchTest() { watch_.Begin({"t"}, {}, Ends(10, 20)); }

  static TopicEnds Ends(std::int64_t first, std::int64_t second) {
    return {{"t", {{0, first}, {1, second}}}};
  }
  static void Answer(TopicWatch& watch, const TopicEnds& ends) {
    watch.Check([&](const Names&) { return ends; });
  }
  [[nodiscard]] Names LostAtNextStart(const TopicEnds& ends) const {
    return TopicWatch().Begin({"t"}, watch_.sums(), ends);
  }

  TopicWatch watch_;
};

TEST_F(TopicWatchTest, AStartFindsATopicThatEndsBeforeWhatWasAcknowledged) {
  EXPECT_TRUE(watch_.Note({"t", 0, 10, 15}));
  EXPECT_THAT(watch_.sums(), testing::ElementsAre(testing::Pair("e3b98a4da31a", 35)));
  EXPECT_EQ(LostAtNextStart(Ends(15, 20)), Names());
  EXPECT_EQ(LostAtNextStart(Ends(14, 20)), Names{"t"});
  EXPECT_EQ(LostAtNextStart({{"t", {}}}), Names{"t"}) << "it was deleted";
}

TEST_F(TopicWatchTest, AddedPartitionsAreReportedOnceAndAreNoLoss) {
  const auto ask = [](const Names&) { return TopicEnds{{"t", {{0, 10}, {1, 20}, {2, 0}}}}; };
  EXPECT_EQ(watch_.Check(ask), Names{"t"});
  EXPECT_EQ(watch_.Check(ask), Names());
  EXPECT_EQ(watch_.lost(), std::nullopt);

  TopicWatch of_new_topic;
  EXPECT_TRUE(of_new_topic.Note({"t", 0, 0, 10}));
  EXPECT_EQ(of_new_topic.Check(ask), Names()) << "it has only been written to in part";
}

TEST_F(TopicWatchTest, ALossIsReportedByOneStartOnly) {
  TopicWatch next;
  EXPECT_EQ(next.Begin({"t"}, watch_.sums(), Ends(1, 2)), Names{"t"});
  EXPECT_EQ(next.lost(), std::nullopt);
  EXPECT_EQ(TopicWatch().Begin({"t"}, next.sums(), Ends(1, 2)), Names());
}

TEST_F(TopicWatchTest, ATopicThatCannotBeAskedAtTheStartIsJudgedLater) {
  TopicWatch next;
  EXPECT_EQ(next.Begin({"t"}, watch_.sums(), {}), Names());
  EXPECT_EQ(next.sums(), watch_.sums());
  Answer(next, Ends(9, 20));
  EXPECT_EQ(next.lost(), "t");
}

TEST_F(TopicWatchTest, AnOffsetThatIsGivenOutAgainIsALossThatNoGrowthHides) {
  EXPECT_TRUE(watch_.Note({"t", 0, 12, 15})) << "the markers of transactions take offsets";
  EXPECT_FALSE(watch_.Note({"t", 0, 14, 16}));
  EXPECT_EQ(watch_.lost(), "t");
  EXPECT_EQ(LostAtNextStart(Ends(1000, 1000)), Names{"t"});
}

TEST_F(TopicWatchTest, OnePartitionsGrowthDoesNotHideAnothersLoss) {
  Answer(watch_, {});
  EXPECT_EQ(watch_.lost(), std::nullopt);
  Answer(watch_, Ends(9, 100));
  EXPECT_EQ(watch_.lost(), "t");
}

TEST_F(TopicWatchTest, ATopicThatABrokerDoesNotListIsJudgedByTheNextStart) {
  Answer(watch_, {{"t", {}}});
  EXPECT_EQ(watch_.lost(), "t");
  EXPECT_EQ(LostAtNextStart(Ends(10, 20)), Names());
  EXPECT_EQ(LostAtNextStart({{"t", {}}}), Names{"t"});
}

TEST_F(TopicWatchTest, AnswersThatCrossAreNoLoss) {
  watch_.Check([&](const Names& topics) {
    EXPECT_EQ(topics, Names{"t"});
    watch_.Note({"t", 0, 10, 15});
    return Ends(10, 25);
  });
  EXPECT_TRUE(watch_.Note({"t", 1, 20, 22}));
  EXPECT_EQ(LostAtNextStart(Ends(15, 24)), Names{"t"});
}

}  // namespace
}  // namespace vastcdc
