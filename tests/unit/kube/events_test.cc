#include "common/kube/events.h"

#include "tests/unit/kube/scripted_server.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

Json PipelineNamed(const std::string& name) {
  Json pipeline = ObjectNamed(name, "1");
  pipeline["metadata"]["uid"] = "uid-" + name;
  pipeline.update({{"apiVersion", "vastcdc.io/v1"}, {"kind", "CdcPipeline"}});
  return pipeline;
}

class EventCorrelatorTest : public testing::Test {
 protected:
  // Null if nothing is to be written.
  Json FoldAt(Duration time, const std::string& message, const std::string& name = "a") {
    return correlator
        .Correlate(PipelineNamed(name), {Severity::kWarning, "SlotLost", message}, Instant(time),
                   WallTime(time))
        .value_or(nullptr);
  }

  EventCorrelator correlator{"operator"};
};

TEST_F(EventCorrelatorTest, NamesTheObjectAsKubectlDescribeLooksItUp) {
  const Json event = FoldAt(0s, "gone");
  EXPECT_EQ(event["involvedObject"], Json::parse(R"({"apiVersion": "vastcdc.io/v1",
      "kind": "CdcPipeline", "namespace": "shop", "name": "a", "uid": "uid-a"})"));
  EXPECT_EQ(KeyOf(event).ns, "shop");
  EXPECT_EQ(TextAt(event, {"type"}), "Warning");
}

TEST_F(EventCorrelatorTest, CountsRepeatsInOneEventEveryFiveMinutes) {
  const Json first = FoldAt(0s, "gone");
  EXPECT_TRUE(FoldAt(299s, "gone").is_null());
  const Json again = FoldAt(300s, "gone");
  EXPECT_EQ(KeyOf(again), KeyOf(first));
  EXPECT_EQ(IntegerAt(again, {"count"}), 3);
  EXPECT_EQ(TextAt(again, {"firstTimestamp"}), "1970-01-01T00:00:00Z");
  EXPECT_EQ(TextAt(again, {"lastTimestamp"}), "1970-01-01T00:05:00Z");
}

TEST_F(EventCorrelatorTest, StartsAnewAfterAQuietHour) {
  const Json first = FoldAt(0s, "gone");
  const Json later = FoldAt(61min, "gone");
  EXPECT_NE(KeyOf(later), KeyOf(first));
  EXPECT_EQ(IntegerAt(later, {"count"}), 1);
}

TEST_F(EventCorrelatorTest, EachObjectHasABudgetThatRefillsSlowly) {
  for (int i = 0; i < 25; ++i) ASSERT_FALSE(FoldAt(0s, std::to_string(i)).is_null()) << i;
  EXPECT_TRUE(FoldAt(0s, "over").is_null());
  EXPECT_FALSE(FoldAt(0s, "over", "b").is_null());
  EXPECT_FALSE(FoldAt(5min, "refilled").is_null());
  EXPECT_TRUE(FoldAt(5min, "over again").is_null());
}

TEST_F(EventCorrelatorTest, ALongNameStaysValid) {
  const std::string name = std::string(199, 'a') + "-" + std::string(53, 'b');
  EXPECT_THAT(KeyOf(FoldAt(0s, "gone", name)).name, testing::MatchesRegex("a{199}\\.[0-9a-f]{16}"));
}

TEST_F(EventCorrelatorTest, CutsALongMessageBetweenCharacters) {
  std::string message;
  for (int i = 0; i < 400; ++i) message += "表";
  EXPECT_EQ(TextAt(FoldAt(0s, message), {"message"}), message.substr(0, 1023));
}

TEST(EventRecorderTest, AFailureDoesNotReachTheCaller) {
  ScriptedServer server;
  Client client = server.Connect();
  server.BreakConnection();
  EventRecorder recorder(client, "operator");
  EXPECT_NO_THROW(recorder.Record(PipelineNamed("a"), {Severity::kNormal, "Started", "ok"}));
  EXPECT_THAT(server.RequestAt(0).target, testing::StartsWith("/api/v1/namespaces/shop/events/a."));
}

}  // namespace
}  // namespace vastcdc::kube
