#include "common/db/postgres/client/login.h"

#include <map>

#include "common/base/bytes.h"
#include "tests/unit/db/connection_server.h"
#include "tests/unit/support/capture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Exchange {
  ConnectRequest request;
  std::string challenge;    // The body of the first request.
  std::string from_server;  // All of it, as on the wire.
  std::string from_client;  // After the start-up packet.
};

const std::map<std::string, Exchange>& Exchanges() {
  static const auto exchanges = [] {
    std::map<std::string, Exchange> all;
    for (const CaptureLine& line : ReadCapture("login")) {
      Exchange& exchange = all[line.connection];
      if (line.comment.starts_with("password ")) exchange.request.password = line.comment.substr(9);
      if (!line.type) continue;
      if (line.type == '\0') {
        exchange.request.user = line.body.c_str() + 9;  // After the version and "user".
        continue;
      }
      if (exchange.challenge.empty()) exchange.challenge = line.body;
      (line.from_server ? exchange.from_server : exchange.from_client) +=
          WireMessage(*line.type, line.body);
    }
    return all;
  }();
  return exchanges;
}

std::string ErrorOfAnswer(const std::string& challenge, const char* password = "Example@123") {
  return ErrorOf([&] { return AnswerChallenge(challenge, "u", password); });
}

TEST(LoginTest, ReplaysEveryRecordedLoginAByteAtATime) {
  const std::map<std::string, std::string> refusals = {
      {"sha256, wrong password", "LoginRejected"},
      {"pg_hba says md5, password stored as sha256", "LoginMethodUnsupported"}};
  ASSERT_EQ(Exchanges().size(), 8);
  for (const auto& [name, exchange] : Exchanges()) {
    Login login(exchange.request);
    std::string sent;
    const std::string& bytes = exchange.from_server;
    const std::string reason = ReasonOf([&] {
      for (const char byte : bytes) sent += login.Feed({&byte, 1});
    });
    EXPECT_EQ(sent, exchange.from_client) << name;
    EXPECT_EQ(reason, refusals.contains(name) ? refusals.at(name) : "no error") << name;
    EXPECT_EQ(login.done(), !refusals.contains(name)) << name;
    if (login.done()) {
      EXPECT_EQ(login.rest(), bytes.substr(5 + exchange.challenge.size())) << name;
    }
  }
}

TEST(LoginTest, AnswersNoChallengeThatIsCutShort) {
  for (const auto& [name, exchange] : Exchanges()) {
    for (std::size_t size = 0; size < exchange.challenge.size(); ++size) {
      EXPECT_NE(ErrorOfAnswer(exchange.challenge.substr(0, size)), "no error") << name << size;
    }
  }
}

TEST(LoginTest, RefusesAnErrorThatIsCutShort) {
  const std::string body = ErrorBody("FATAL", "28P01", "denied");
  const ConnectRequest request;
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_EQ(ReasonOf([&] { return Login(request).Feed(WireMessage('E', body.substr(0, size))); }),
              "BadMessage");
  }
}

TEST(LoginTest, BoundsTheIterationCount) {
  for (const std::uint32_t count : {0U, kMaxIterations + 1, 0xFFFFFFFFU}) {
    std::string challenge = Exchanges().at("sha256, protocol 3.51").challenge.substr(0, 80);
    AppendInteger(challenge, count);
    EXPECT_THAT(ErrorOfAnswer(challenge),
                AllOf(StartsWith("LoginMethodUnsupported"), HasSubstr("auth_iteration_count")));
  }
}

TEST(LoginTest, SendsNoProofThatIsKnownToBeWrong) {
  const std::string& challenge = Exchanges().at("sha256, protocol 3.0").challenge;
  EXPECT_THAT(ErrorOfAnswer(challenge, "Wrong@123"), StartsWith("LoginRejected"));
  EXPECT_THAT(ErrorOfAnswer(challenge, ""), StartsWith("LoginRejected"));
}

TEST(LoginTest, AnswersOneChallengeOnly) {
  const Exchange& exchange = Exchanges().at("md5");
  Login login(exchange.request);
  const std::string challenge = WireMessage('R', exchange.challenge);
  EXPECT_EQ(login.Feed(challenge), exchange.from_client);
  EXPECT_EQ(ReasonOf([&] { return login.Feed(challenge); }), "BadMessage");
}

TEST(LoginTest, DoesNotWaitForAHugeMessage) {
  const ConnectRequest request;
  EXPECT_EQ(ReasonOf([&] { return Login(request).Feed("HTTP/1.1 400"); }), "DatabaseUnreachable");
}

TEST(LoginTest, EscapesSettings) {
  EXPECT_EQ(StartupOptions({.settings = {{"a", R"(x -c b=\)"}, {"c", ""}}}),
            R"(-c a=x\ -c\ b=\\ -c c=)");
}

RC_GTEST_PROP(LoginTest, NoBytesLogInWithoutAuthenticationOk, (const std::string& body)) {
  const ConnectRequest request{.user = "u", .password = "p"};
  std::string message;
  AppendInteger(message, *rc::gen::element(3U, 5U, 10U, 11U, 13U));
  const char type = *rc::gen::element('R', 'E', 'N', 'v', 'Z');
  Login login(request);
  ErrorOf([&] { return login.Feed(WireMessage(type, message + body)); });
  RC_ASSERT(!login.done());
}

}  // namespace
}  // namespace vastcdc::db
