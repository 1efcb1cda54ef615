#include "common/kube/protocol.h"

#include "common/kube/causes.h"
#include "tests/unit/kube/scripted_server.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(KubeFieldTest, AWrongPathOrTypeGivesNothing) {
  const Json object = Json::parse(R"({"a": {"text": "x", "number": 3, "list": [1]}})");
  EXPECT_EQ(TextAt(object, {"a", "text"}), "x");
  EXPECT_EQ(IntegerAt(object, {"a", "number"}), 3);
  EXPECT_EQ(TextAt(object, {"a", "number"}), "");
  EXPECT_FALSE(IntegerAt(object, {"a", "text"}));
  EXPECT_EQ(FieldAt(object, {"a", "list", "0"}), nullptr);
  EXPECT_EQ(FieldAt(nullptr, {"a"}), nullptr);
}

TEST(KubeTargetTest, NamesGroupNamespaceAndSelector) {
  EXPECT_EQ(CollectionTarget(kPod, {}), "/api/v1/pods");
  EXPECT_EQ(CollectionTarget(kDeployment, {"shop", "a/b in (c)"}),
            "/apis/apps/v1/namespaces/shop/deployments"
            "?labelSelector=a%2Fb%20in%20%28c%29");
  EXPECT_EQ(ObjectTarget(kSecret, {"shop", "db?x"}), "/api/v1/namespaces/shop/secrets/db%3Fx");
}

TEST(KubeTargetTest, ANameCannotLeadToAnotherObject) {
  for (const ObjectKey& key : std::vector<ObjectKey>{{"shop", ""},
                                                     {"shop", "."},
                                                     {"shop", ".."},
                                                     {"shop", "../../b/secrets/c"},
                                                     {"..", "a"}}) {
    EXPECT_EQ(ReasonOf([&] { return ObjectTarget(kSecret, key); }), "ApiRejected")
        << key.ToString();
  }
}

TEST(KubeFailureTest, EachReplyHasItsCause) {
  struct Case {
    int status;
    const char* body;
    Cause cause;
  };
  const Case cases[] = {
      {302, "", kApiBadReply},
      {401, "", kApiUnauthorized},
      {403, "{}", kApiForbidden},
      {403, R"({"details": {"causes": [{"reason": "NamespaceTerminating"}]}})",
       kNamespaceTerminating},
      {404, R"({"details": {"name": "a"}})", kNotFound},
      {404, "404 page not found", kKindNotServed},
      {409, R"({"reason": "AlreadyExists"})", kAlreadyExists},
      {409, R"({"reason": "Conflict"})", kConflict},
      {410, "{}", kVersionExpired},
      {422, R"({"details": {"causes": 3}})", kApiRejected},
      {429, "", kApiUnavailable},
      {500, R"({"message": "failed to create typed patch object: .a"})", kApiRejected},
      {502, "<html>", kApiUnavailable},
      {504, R"({"details": {"causes": [{"reason": "ResourceVersionTooLarge"}]}})", kVersionExpired},
  };
  for (const auto& [status, body, cause] : cases) {
    EXPECT_EQ(FailureOf(kPod, {"GET", "/pods"}, {status, body}).cause().reason, cause.reason)
        << status << " " << body;
  }
}

TEST(KubeFailureTest, QuotesTheServerUnlessItMayQuoteASecret) {
  const std::string body = R"({"reason": "Invalid", "message": "bad value hunter2"})";
  EXPECT_THAT(FailureOf(kPod, {"PUT", "/pods/a?force=true"}, {422, body}).what(),
              HasSubstr("PUT /pods/a gave 422: bad value hunter2"));
  for (const int status : {403, 422}) {
    EXPECT_THAT(FailureOf(kSecret, {"PUT", "/secrets/a"}, {status, body}).what(),
                AllOf(HasSubstr("Invalid"), Not(HasSubstr("hunter2"))));
  }
  EXPECT_THAT(ErrorOf([] { return ParseObject(R"({"data": "hunter2)"); }),
              AllOf(StartsWith("ApiBadReply"), Not(HasSubstr("hunter2"))));
}

TEST(KubeRetryAfterTest, TakesWholeSecondsFromABusyOrFailingServer) {
  EXPECT_EQ(RetryDelay({429, "", "3"}), 3s);
  EXPECT_EQ(RetryDelay({503, "", " 0 "}), 0s);
  EXPECT_FALSE(RetryDelay({403, "", "3"}));
  for (const char* header : {"", "-1", "1.5", "99999999999", "Fri, 01 Mar 2024 12:00:00 GMT"}) {
    EXPECT_FALSE(RetryDelay({429, "", header})) << header;
  }
}

// Each event's kind and version, and then the reason of the failure, if any.
std::string ParseWatch(const std::vector<std::string>& pieces) {
  std::string seen;
  WatchParser parser(kPod, [&seen](WatchEvent event, const Json& object) {
    const char* removal_or_mark = event == WatchEvent::kDeleted ? "deleted" : "bookmark";
    seen += fmt::format("{} {}, ", event == WatchEvent::kPut ? "put" : removal_or_mark,
                        VersionOf(object));
  });
  const std::string reason = ReasonOf([&] {
    for (const std::string& piece : pieces) parser.Feed(piece);
    parser.Finish();
  });
  return seen + reason;
}

std::string FourEvents() {
  return R"({"type":"ADDED","object":{"metadata":{"resourceVersion":"1"}}}
{"type":"MODIFIED","object":{"metadata":{"resourceVersion":"2"},"data":"表\n"}}

{"type":"DELETED","object":{"metadata":{"resourceVersion":"3"}}}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"4"}}})";
}

TEST(WatchParserTest, GivesTheSameEventsWhereverTheStreamIsCut) {
  for (std::size_t cut = 0; cut <= FourEvents().size(); ++cut) {
    ASSERT_EQ(ParseWatch({FourEvents().substr(0, cut), FourEvents().substr(cut)}),
              "put 1, put 2, deleted 3, bookmark 4, no error")
        << cut;
  }
}

TEST(WatchParserTest, AnErrorEventFailsAfterTheEventsBeforeIt) {
  EXPECT_EQ(ParseWatch({FourEvents() + "\n" + WatchLine("ERROR", {{"code", 410}}).dump()}),
            "put 1, put 2, deleted 3, bookmark 4, VersionExpired");
  EXPECT_EQ(ParseWatch({R"({"type":"ERROR"})"}), "ApiUnavailable");
}

TEST(WatchParserTest, RefusesWhatIsNotAnEvent) {
  for (const std::string& line :
       {std::string("[]"), FourEvents().substr(0, 30), WatchLine("ADDED", Json::object()).dump(),
        WatchLine("MOVED", ObjectNamed("a", "1")).dump()}) {
    EXPECT_EQ(ParseWatch({line}), "ApiBadReply") << line;
  }
}

TEST(WatchParserTest, HoldsNoEndlessLine) {
  WatchParser parser(kPod, {});
  const std::string mebibyte(std::size_t{1} << 20U, 'x');
  EXPECT_THAT(ErrorOf([&] {
                for (int i = 0; i < 32; ++i) parser.Feed(mebibyte);
              }),
              HasSubstr("larger than"));
}

RC_GTEST_PROP(WatchParserTest, DamageGivesAClassifiedErrorWhereverItIsCut, (char damage)) {
  const auto place = rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, FourEvents().size()));
  std::string stream = FourEvents();
  stream[*place] = damage;
  const std::size_t cut = *place;
  const std::string outcome = ParseWatch({stream});
  RC_ASSERT(outcome.ends_with("no error") || outcome.ends_with("ApiBadReply"));
  RC_ASSERT(ParseWatch({stream.substr(0, cut), stream.substr(cut)}) == outcome);
}

}  // namespace
}  // namespace vastcdc::kube
