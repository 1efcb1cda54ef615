#include "operator/resources/builders.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

TEST(HostTest, ShortNameIsLookedUpInThePipelinesNamespace) {
  const Pipeline pipeline{.kube_namespace = "shop",
                          .source = {.endpoints = {{"db"}, {"db.example"}, {"::1"}}}};
  const auto hosts = [&](const std::string& own_namespace) {
    std::vector<std::string> found;
    const Pipeline seen = QualifyHosts(own_namespace, pipeline);
    std::ranges::transform(seen.source.endpoints, std::back_inserter(found), &Endpoint::host);
    return found;
  };
  EXPECT_THAT(hosts("system"), testing::ElementsAre("db.shop.svc", "db.example", "::1"));
  EXPECT_THAT(hosts("shop"), testing::ElementsAre("db", "db.example", "::1"));
}

}  // namespace
}  // namespace vastcdc::op
