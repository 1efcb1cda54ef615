#include "operator/resources/checkpoint.h"

#include "common/db/wal_limit.h"
#include "common/state/checkpoint.h"
#include "operator/resources/builders.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

Json ConfigMapWith(const std::string& checkpoint) {
  Json config_map = BuildCheckpoint({"shop", "orders"}, /*lost=*/false);
  config_map["data"][kCheckpointKey] = checkpoint;
  return config_map;
}

TEST(OperatorCheckpointTest, ALossChangesOnlyTheGapInACheckpointOfEitherVersion) {
  for (const std::string version : {"v1", "v2"}) {
    SCOPED_TRACE(version);
    const std::string sample = ReadSourceFile("tests/data/state/checkpoint-" + version + ".json");
    Json config_map = ConfigMapWith(sample);
    EXPECT_THAT(ReadCheckpointState(config_map),
                testing::FieldsAre(true, "shop", std::nullopt,
                                   testing::Optional(testing::Field(&Incident::reason, "SlotLost")),
                                   std::nullopt));

    RecordWalLoss(config_map, Error(db::kWalLimitExceeded, "dropped"));
    EXPECT_THAT(ReadCheckpointState(config_map).wal_loss.value().message,
                testing::StartsWith("dropped"));
    Json stored = Json::parse(config_map["data"][kCheckpointKey].get<std::string>());
    stored["lastGap"] = Json::parse(sample)["lastGap"];
    EXPECT_EQ(stored, Json::parse(sample));
  }
}

TEST(OperatorCheckpointTest, ALossBeforeAnyProgressDoesNotPassForAFirstStart) {
  Json config_map = ConfigMapWith(R"({"version": 1, "epoch": 1, "progress": null})");
  EXPECT_FALSE(ReadCheckpointState(config_map).stream_started);
  RecordWalLoss(config_map, Error(db::kWalLimitExceeded, "dropped"));
  EXPECT_TRUE(ReadCheckpointState(config_map).stream_started);
}

TEST(OperatorCheckpointTest, ACheckpointThatIsTooNewMayHoldAPosition) {
  EXPECT_TRUE(
      ReadCheckpointState(ConfigMapWith(R"({"version": 3, "progress": null})")).stream_started);
}

}  // namespace
}  // namespace vastcdc::op
