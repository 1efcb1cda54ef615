#include "worker/sink/kafka/topic_creation.h"

#include "tests/unit/support/testing.h"
#include "worker/sink/causes.h"

namespace vastcdc::kafka {
namespace {

KafkaSpec SpecOfTopics() {
  return {.partitions = 12, .state_topic = "state", .max_message_bytes = 1'000'000};
}

Brokers StockBrokers(int count, Settings settings = {}) {
  settings.merge(Settings{{"default.replication.factor", "1"},
                          {"min.insync.replicas", "1"},
                          {"message.max.bytes", "1048588"},
                          {"socket.request.max.bytes", "104857600"}});
  return {count, settings};
}

// Asks a cluster that refuses each shape for which `refuses` holds.
NewTopic AskUnderPolicy(const KafkaSpec& spec, const std::string& topic,
                        const std::function<bool(const TopicShape&)>& refuses,
                        const Cause& cause = kTopicRefused) {
  const auto request = [&](std::span<const TopicShape> shapes) {
    std::map<std::string, Error> refusals;
    if (refuses(shapes.front())) refusals.emplace(topic, Error(cause, "no"));
    return refusals;
  };
  return AskForTopics(spec, {ShapeOf(spec, topic, StockBrokers(3))}, request).at(0);
}

TEST(TopicShapeTest, HasUpToThreeReplicasAndSurvivesTheLossOfOne) {
  const auto copies = [](const Brokers& brokers, std::optional<int> asked = {}) {
    KafkaSpec spec = SpecOfTopics();
    spec.replication_factor = asked;
    const TopicShape shape = ShapeOf(spec, "state", brokers);
    return fmt::format("{} {}", shape.replication_factor.value_or(-1),
                       shape.settings.at(kInSyncSetting));
  };
  EXPECT_EQ(copies(StockBrokers(1)), "-1 1");
  EXPECT_EQ(copies(StockBrokers(2)), "2 1");
  EXPECT_EQ(copies(StockBrokers(3)), "3 2");
  EXPECT_EQ(copies({.count = 9}), "3 2");
  EXPECT_EQ(copies(StockBrokers(9, {{"default.replication.factor", "5"}})), "-1 3");
  EXPECT_EQ(copies(StockBrokers(2, {{"default.replication.factor", "3"}})), "-1 2");
  EXPECT_EQ(copies(StockBrokers(3, {{"min.insync.replicas", "3"}})), "3 3");
  EXPECT_EQ(copies(StockBrokers(3, {{"min.insync.replicas", "2"}}), 1), "1 1");
}

TEST(TopicShapeTest, TakesTheLargestRecordThatARequestCanCarry) {
  const auto size = [](std::size_t most, const Brokers& brokers) {
    KafkaSpec spec = SpecOfTopics();
    spec.max_message_bytes = most;
    return NumberIn(ShapeOf(spec, "t", brokers).settings, kSizeSetting);
  };
  EXPECT_EQ(size(20'000, StockBrokers(1)), std::nullopt);
  EXPECT_EQ(size(20'000, {}), 1'048'588);
  EXPECT_EQ(size(100'000'000, StockBrokers(1)), 100'000'000);
  EXPECT_THAT(size(500'000'000, StockBrokers(1)).value(),
              testing::AllOf(testing::Gt(100'000'000), testing::Lt(104'857'600)));
}

TEST(TopicCreationTest, AsksForEachTopicOnceAndForFewAtATime) {
  KafkaSpec spec = SpecOfTopics();
  std::vector<TopicShape> wanted(834);
  for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = ShapeOf(spec, std::to_string(i), {});
  wanted[400].partitions = 5000;
  std::vector<TopicShape> asked;
  const auto topics = AskForTopics(spec, wanted, [&](std::span<const TopicShape> shapes) {
    std::size_t records = 0;
    for (const TopicShape& shape : shapes) records += 1 + shape.partitions + shape.settings.size();
    EXPECT_TRUE(shapes.size() == 1 || records <= kMostRecordsPerRequest);
    asked.insert(asked.end(), shapes.begin(), shapes.end());
    return std::map<std::string, Error>();
  });
  EXPECT_TRUE(asked == wanted);
  EXPECT_EQ(std::ranges::count(topics, true, &NewTopic::accepted), 834);
}

TEST(TopicCreationTest, GivesUpOnlyTheSettingThatAPolicyRefuses) {
  KafkaSpec spec = SpecOfTopics();
  spec.max_message_bytes = 50'000'000;
  for (const auto& item : {std::pair{"state", kSegmentSetting}, std::pair{"t", kSizeSetting},
                           std::pair{"t", kInSyncSetting}}) {
    const NewTopic topic = AskUnderPolicy(spec, item.first, [&](const TopicShape& shape) {
      return shape.settings.contains(item.second);
    });
    TopicShape expected = ShapeOf(spec, item.first, StockBrokers(3));
    expected.settings.erase(item.second);
    EXPECT_TRUE(topic.accepted && topic.refusal && topic.shape == expected) << item.second;
  }
}

TEST(TopicCreationTest, KeepsWhatTheManifestDemands) {
  KafkaSpec spec = SpecOfTopics();
  const auto names_replicas = [](const TopicShape& s) { return s.replication_factor.has_value(); };
  const auto compacts = [](const TopicShape& s) { return s.settings.contains("cleanup.policy"); };
  EXPECT_TRUE(AskUnderPolicy(spec, "t", names_replicas).accepted);
  spec.replication_factor = 2;
  EXPECT_FALSE(AskUnderPolicy(spec, "t", names_replicas).accepted);
  EXPECT_FALSE(AskUnderPolicy(spec, "state", compacts).accepted);
}

TEST(TopicCreationTest, ALackOfRightsIsFinal) {
  int requests = 0;
  const NewTopic topic = AskUnderPolicy(
      SpecOfTopics(), "t", [&](const TopicShape&) { return ++requests > 0; },
      kKafkaPermissionDenied);
  EXPECT_EQ(requests, 1);
  EXPECT_EQ(topic.refusal.value().cause(), kKafkaPermissionDenied);
}

}  // namespace
}  // namespace vastcdc::kafka
