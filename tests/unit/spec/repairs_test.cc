#include "common/spec/repairs.h"

#include "common/spec/manifest.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

class RepairsForTest : public testing::Test {
 protected:
  using enum TableRule::Operation;
  using Operations = TableRule::Operations;

  static Operations Of(const char* table, const std::string& snapshot) {
    const std::string manifest = R"(
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata: {name: shop}
spec:
  source: {host: db, database: shop, user: cdc}
  kafka: {brokers: ["kafka:9092"]}
  tables:
    include: [s.*]
    rules:
      - {match: s.archive, repair: [Insert, Update]}
      - {match: s.reported, repair: []}
      - {match: s.routed, topic: other}
  snapshot: )" + snapshot;
    const Pipeline pipeline = ParseManifest(manifest, "p.yaml");
    return RepairsFor(pipeline, {"s", table});
  }
};

TEST_F(RepairsForTest, UnsetMeansAllAndEmptyMeansNone) {
  EXPECT_EQ(Of("t", "{}"), (Operations{kInsert, kUpdate, kDelete}));
  EXPECT_EQ(Of("t", "{repair: []}"), Operations());
}

TEST_F(RepairsForTest, ARuleDecidesIfItHasTheField) {
  EXPECT_EQ(Of("archive", "{repair: [Delete]}"), (Operations{kInsert, kUpdate}));
  EXPECT_EQ(Of("reported", "{repair: [Delete]}"), Operations());
  EXPECT_EQ(Of("routed", "{repair: [Delete]}"), Operations{kDelete});
}

TEST_F(RepairsForTest, TruncateIsNoRepair) {
  EXPECT_THAT(ErrorOf([] { Of("t", "{repair: [Truncate]}"); }),
              testing::HasSubstr("spec.snapshot.repair[0]"));
}

}  // namespace
}  // namespace vastcdc
