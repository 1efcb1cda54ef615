#include "common/kube/client.h"

#include "tests/unit/kube/scripted_server.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

using testing::EndsWith;

class KubeClientTest : public testing::Test {
 protected:
  std::string ReasonOfGet(const Call& call = {}) {
    return ReasonOf([&] { return client.Get(kPod, {"shop", "a"}, call); });
  }

  ScriptedServer server;
  Client client = server.Connect();
};

TEST_F(KubeClientTest, AnObjectIsAbsentOnlyWhenTheServerNamesIt) {
  const Json absent = {{"details", {{"name", "a"}}}};
  server.Reply(404, absent);
  EXPECT_FALSE(client.Get(kPod, {"shop", "a"}).has_value());
  server.Reply(404, absent);
  EXPECT_FALSE(client.Delete(kPod, {"shop", "a"}, ""));
  server.Reply({404, "404 page not found"});
  EXPECT_EQ(ReasonOfGet(), "KindNotServed");
}

TEST_F(KubeClientTest, AListGoesOnPastAnEmptyPage) {
  server.Reply(200, ListOf({ObjectNamed("a", "1")}, "9", "p="));
  server.Reply(200, ListOf({}, "9", "q"));
  server.Reply(200, ListOf({ObjectNamed("b", "2")}, "9"));
  std::vector<Json> items;
  const auto add = [&](Json item) { items.push_back(std::move(item)); };
  EXPECT_EQ(client.List(kPod, {"shop", "app"}, add), "9");
  ASSERT_EQ(items.size(), 2U);
  EXPECT_EQ(TextAt(items[1], {"kind"}), "Pod");
  EXPECT_EQ(server.RequestAt(1).target, server.RequestAt(0).target + "&continue=p%3D");
  EXPECT_EQ(server.RequestAt(2).target, server.RequestAt(0).target + "&continue=q");
}

TEST_F(KubeClientTest, AReplyThatIsNoListIsNotTakenForAnEmptyOne) {
  for (const Json& reply : {ObjectNamed("a", "1"), ListOf({}, ""), ListOf({Json(3)}, "1")}) {
    server.Reply(200, reply);
    EXPECT_EQ(ReasonOf([&] { return client.List(kPod, {}, [](const Json&) {}); }), "ApiBadReply")
        << reply;
  }
}

TEST_F(KubeClientTest, AppliesWithKindManagerAndValidUtf8) {
  Json object = ObjectNamed("a", "1");
  object["status"] = "caf\xE9";
  server.Reply(200, ObjectNamed("a", "2"));
  EXPECT_EQ(VersionOf(client.ApplyStatus(kCdcPipeline, object, "worker")), "2");
  const http::Request request = server.RequestAt(0);
  EXPECT_EQ(request.method, "PATCH");
  EXPECT_THAT(request.target, EndsWith("/cdcpipelines/a/status?fieldManager=worker&force=true"));
  EXPECT_EQ(request.content_type, "application/apply-patch+yaml");
  EXPECT_EQ(TextAt(Json::parse(request.body), {"apiVersion"}), "vastcdc.io/v1");
  EXPECT_EQ(TextAt(Json::parse(request.body), {"status"}), "caf\uFFFD");
}

TEST_F(KubeClientTest, NeverReplacesWithoutAVersion) {
  EXPECT_EQ(ReasonOf([&] { client.Replace(kConfigMap, ObjectNamed("a", "")); }), "InternalError");
  EXPECT_EQ(server.RequestCount(), 0U);
}

TEST_F(KubeClientTest, DeletesOnlyTheObjectWithTheUid) {
  server.Reply(200, Json::object());
  EXPECT_TRUE(client.Delete(kPod, {"shop", "a"}, "u1"));
  EXPECT_EQ(TextAt(Json::parse(server.RequestAt(0).body), {"preconditions", "uid"}), "u1");
}

TEST_F(KubeClientTest, WaitsAsLongAsTheServerAsks) {
  server.Reply({429, "", "1"});
  server.Reply(200, ObjectNamed("a", "1"));
  const Instant started = Now();
  EXPECT_EQ(ReasonOfGet(), "no error");
  EXPECT_GE(Now() - started, 1s);
}

TEST_F(KubeClientTest, TriesTenTimesAtMost) {
  for (int i = 0; i < 11; ++i) server.Reply({503, "", "0"});
  EXPECT_EQ(ReasonOfGet(), "ApiUnavailable");
  EXPECT_EQ(server.RequestCount(), 10U);
}

TEST_F(KubeClientTest, DoesNotRetryUnaskedOrPastItsTimeout) {
  server.Reply({500, ""});
  EXPECT_EQ(ReasonOfGet(), "ApiUnavailable");
  server.Reply({429, "", "60"});
  EXPECT_EQ(ReasonOfGet({.timeout = 30s}), "ApiUnavailable");
  EXPECT_EQ(server.RequestCount(), 2U);
}

TEST_F(KubeClientTest, AStopEndsTheWaitForARetry) {
  server.Reply({429, "", "60"});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(ReasonOfGet({stop.get_token(), 5min}), "Interrupted");
}

TEST(KubeTokenTest, IsReadAgainWhenRefusedAndTriedOnlyIfNew) {
  const ScratchFolder folder;
  ScriptedServer server;
  Client client = server.Connect({.token_file = folder.Write("token", "old")});
  folder.Write("token", "new");
  server.Reply({401, ""});
  server.Reply({401, ""});
  EXPECT_EQ(ReasonOf([&] { return client.Get(kPod, {"shop", "a"}); }), "ApiUnauthorized");
  ASSERT_EQ(server.RequestCount(), 2U);
  EXPECT_EQ(server.RequestAt(0).authorization, "Bearer old");
  EXPECT_EQ(server.RequestAt(1).authorization, "Bearer new");
}

}  // namespace
}  // namespace vastcdc::kube
