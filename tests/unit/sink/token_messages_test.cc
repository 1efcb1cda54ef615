#include "worker/sink/kafka/login/token_messages.h"

#include "common/base/base64.h"
#include "common/base/text.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kafka {
namespace {

OauthSpec ExampleOauth() {
  return {.token_url = "https://login:8443/a/token?p=1", .client_id = "a:b", .scope = "x y&z"};
}

Credential ReadExampleResponse(int status, const std::string& body) {
  return ReadTokenResponse({status, body}, ExampleOauth(), "s3cret+", WallTime(1000s));
}

std::string BodyWithJwt(const std::string& claims, const std::string& more = "") {
  std::string digits = ToBase64(claims);
  std::erase(digits, '=');
  std::ranges::replace(digits, '/', '_');
  return fmt::format(R"({{"access_token":"e30.{}.c2ln"{}}})", digits, more);
}

TEST(TokenMessagesTest, TheRequestIsEncodedAsAForm) {
  const http::Request request = WriteTokenRequest(ExampleOauth(), "s3cret+");
  EXPECT_EQ(OriginOf(ExampleOauth().token_url), "https://login:8443");
  EXPECT_EQ(request.target, "/a/token?p=1");
  EXPECT_EQ(request.body, "grant_type=client_credentials&scope=x%20y%26z");
  EXPECT_EQ(request.authorization, "Basic " + ToBase64("a%3Ab:s3cret%2B"));
  EXPECT_EQ(WriteTokenRequest({.token_url = "http://login"}, "s").target, "/");
}

TEST(TokenMessagesTest, ATokenLivesUntilTheEarlierOfItsTwoEnds) {
  const std::pair<std::string, Duration> cases[] = {
      {R"({"access_token":"opaque","expires_in":300})", 300s},
      {R"({"access_token":"opaque","expires_in":"300"})", 300s},
      {R"({"access_token":"opaque","expires_in":1e300})", 24h},
      {R"({"access_token":"opaque","expires_in":-5})", 60s},
      {R"({"access_token":"opaque"})", 60s},
      {BodyWithJwt(R"({"exp":1020})"), 20s},
      {BodyWithJwt(R"({"exp":1020})", R"(,"expires_in":300)"), 20s},
      {BodyWithJwt(R"({"exp":9000})", R"(,"expires_in":300)"), 300s},
      {BodyWithJwt(R"({"exp":900})", R"(,"expires_in":300)"), 300s}};
  for (const auto& [body, life] : cases) {
    EXPECT_EQ(ReadExampleResponse(200, body).lifetime, life) << body;
  }
}

TEST(TokenMessagesTest, DescribesWhatTheBrokersJudge) {
  const std::string body = BodyWithJwt(R"({"sub":"cdc???\n","iss":"idp","aud":["a","b"]})");
  EXPECT_EQ(ReadExampleResponse(200, body).description,
            "a token for cdc???  from idp with the audience a, b");
}

TEST(TokenMessagesTest, RetriesOnlyAnOutage) {
  for (const int status : {408, 429, 500, 503}) {
    EXPECT_EQ(ReasonOf([&] { return ReadExampleResponse(status, "<html>"); }),
              "TokenEndpointUnreachable");
  }
  for (const int status : {200, 302, 400, 401, 404}) {
    EXPECT_EQ(ReasonOf([&] { return ReadExampleResponse(status, R"({"access_token":"a b"})"); }),
              "TokenRequestFailed");
  }
}

RC_GTEST_PROP(TokenMessagesTest, NoErrorRepeatsTheSecret, ()) {
  const auto secret =
      *rc::gen::element<std::string>("s3cret+", "s3cret%2B", ToBase64("a%3Ab:s3cret%2B"));
  const std::string body = fmt::format(R"({{"{}":"{}{} is wrong"}})",
                                       *rc::gen::element<std::string>("error", "error_description"),
                                       std::string(*rc::gen::inRange(0, 310), 'x'), secret);
  const int status = *rc::gen::element(200, 400, 500);
  RC_ASSERT(
      !Contains(ErrorOf([&] { return ReadExampleResponse(status, body); }), secret.substr(0, 4)));
}

}  // namespace
}  // namespace vastcdc::kafka
