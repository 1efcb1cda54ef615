#include "common/kube/cache.h"

#include "tests/unit/kube/scripted_server.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class KubeCacheTest : public testing::Test {
 protected:
  using TextCache = Cache<std::string>;

  void Start(std::function<std::string(Json)> transform = VersionOf) {
    cache.emplace(client,
                  TextCache::Options{
                      kPod, {}, std::move(transform), std::bind_front(&KubeCacheTest::Note, this)});
  }

  void Note(const ObjectKey& key, const TextCache::Entry& before, const TextCache::Entry& after) {
    changes.push_back(
        fmt::format("{} {}>{}", key.name, before ? *before : "", after ? *after : ""));
  }

  ScriptedServer server;
  Client client = server.Connect();
  // Safe to read while the cache waits for a reply.
  std::vector<std::string> changes;
  std::optional<TextCache> cache;
};

TEST_F(KubeCacheTest, IsSyncedOnlyOnceAListHasCome) {
  server.Reply({500, ""});
  Start();
  EXPECT_THAT(server.RequestAt(1).target, Not(HasSubstr("watch")));
  EXPECT_FALSE(cache->synced());
  server.Reply(200, ListOf({ObjectNamed("a", "1")}, "5"));
  EXPECT_THAT(server.RequestAt(2).target,
              AllOf(HasSubstr("watch=true"), HasSubstr("allowWatchBookmarks=true"),
                    HasSubstr("resourceVersion=5&")));
  EXPECT_TRUE(cache->synced());
  EXPECT_NE(cache->Find({"shop", "a"}), nullptr);
}

TEST_F(KubeCacheTest, FollowsChangesAndGoesOnFromABookmark) {
  server.Reply(200, ListOf({ObjectNamed("a", "1")}, "5"));
  server.Stream(
      {WatchLine("ADDED", ObjectNamed("b", "6")), WatchLine("MODIFIED", ObjectNamed("b", "7")),
       WatchLine("DELETED", ObjectNamed("a", "8")), WatchLine("BOOKMARK", ObjectNamed("", "20"))});
  Start();
  EXPECT_THAT(server.RequestAt(2).target, HasSubstr("resourceVersion=20&"));
  EXPECT_THAT(changes, ElementsAre("a >1", "b >6", "b 6>7", "a 1>"));
  EXPECT_EQ(cache->All().size(), 1U);
}

TEST_F(KubeCacheTest, ALostConnectionNeedsNoNewList) {
  server.Reply(200, ListOf({}, "5"));
  server.BreakConnection();
  Start();
  EXPECT_THAT(server.RequestAt(2).target, HasSubstr("resourceVersion=5&"));
}

TEST_F(KubeCacheTest, AfterAnExpiredVersionReportsWhatANewListChanges) {
  server.Reply(
      200, ListOf({ObjectNamed("same", "1"), ObjectNamed("edited", "2"), ObjectNamed("gone", "3")},
                  "5"));
  server.Stream({WatchLine("ERROR", {{"code", 410}})});
  Start();
  EXPECT_THAT(server.RequestAt(2).target, Not(HasSubstr("resourceVersion")));
  EXPECT_EQ(cache->All().size(), 3U);
  changes.clear();
  server.Reply(
      200,
      ListOf({ObjectNamed("same", "1"), ObjectNamed("edited", "7"), ObjectNamed("new", "8")}, "9"));
  EXPECT_THAT(server.RequestAt(3).target, HasSubstr("resourceVersion=9&"));
  EXPECT_THAT(changes, ElementsAre("gone 3>", "edited 2>7", "new >8"));
}

TEST_F(KubeCacheTest, AListThatExpiresHalfwayIsNotUsed) {
  server.Reply(200, ListOf({ObjectNamed("a", "1")}, "5", "more"));
  server.Reply(410, Json::object());
  Start();
  EXPECT_THAT(server.RequestAt(2).target, Not(HasSubstr("continue")));
  EXPECT_TRUE(cache->All().empty());
}

TEST_F(KubeCacheTest, AChangeThatTheTransformDropsGoesUnreported) {
  server.Reply(200, ListOf({ObjectNamed("a", "1")}, "5"));
  server.Stream({WatchLine("MODIFIED", ObjectNamed("a", "6"))});
  Start([](const Json& object) { return KeyOf(object).ns; });
  EXPECT_THAT(server.RequestAt(2).target, HasSubstr("resourceVersion=6&"));
  EXPECT_THAT(changes, ElementsAre("a >shop"));
}

}  // namespace
}  // namespace vastcdc::kube
