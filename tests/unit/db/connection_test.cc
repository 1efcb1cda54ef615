#include "common/db/postgres/client/connection.h"

#include <algorithm>
#include <filesystem>

#include "common/base/bytes.h"
#include "common/db/postgres/client/libpq_options.h"
#include "common/db/postgres/client/relay.h"
#include "tests/unit/db/connection_server.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::db {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using Script = ScriptedServer::Script;
using Visit = ScriptedServer::Visit;

const Identity& ServerIdentity() {
  static const Identity identity = Identity::Make("db", "IP:127.0.0.1");
  return identity;
}

std::string ConnectError(const ConnectRequest& request, const std::stop_token& stop = {}) {
  return ErrorOf([&] { const Connection connection(request, {.stop = stop}); });
}

// "tls" or "plain" if the login works, and otherwise the reason.
std::string Outcome(ScriptedServer& server, const ConnectRequest& request) {
  const std::string error = ConnectError(request);
  if (error != "no error") return error.substr(0, error.find(':'));
  return server.Finish().back().tls ? "tls" : "plain";
}

std::ptrdiff_t PasswordsSeen(ScriptedServer& server) {
  return std::ranges::count_if(server.Finish(), &Visit::answered);
}

void BeginStream(Peer& peer) {
  peer.Receive();
  peer.Send('W', "\0\0\0"s);
}

std::string AwaitFrame(Connection& connection) {
  const Waker waker;
  while (true) {
    if (const auto frame = connection.NextFrame()) return std::string(*frame);
    if (!connection.Receive(30s, waker)) return "timed out";
  }
}

// NOLINTBEGIN(concurrency-mt-unsafe): made while no other thread runs.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), old_(GetEnv(name)) {
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};
// NOLINTEND(concurrency-mt-unsafe)

// libpq does md5 and the relay does sha256, so each of these tests holds the relay to libpq.
class ConnectTest : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, ConnectTest, ::testing::Values("md5", "sha256"),
                         [](const auto& test) { return test.param; });

TEST_P(ConnectTest, GivesEachTlsModeItsMeaning) {
  const std::string right = ServerIdentity().certificate;
  const std::string wrong = Identity::Make("other", "").certificate;
  struct Case {
    std::string mode, ca, server, outcome;
  };
  const Case cases[] = {
      {"disable", "", "either", "plain"},
      {"disable", "", "tls only", "HostNotAllowed"},
      {"allow", "", "either", "plain"},
      {"allow", "", "tls only", "tls"},
      {"prefer", "", "either", "tls"},
      {"prefer", "", "no tls", "plain"},
      {"prefer", "", "plain only", "plain"},
      {"prefer", wrong, "either", "plain"},
      {"prefer", wrong, "tls only", "TlsFailed"},
      {"prefer", "damaged", "either", "TlsFailed"},
      {"require", "", "either", "tls"},
      {"require", "", "no tls", "TlsFailed"},
      {"require", wrong, "either", "TlsFailed"},
      {"verify-ca", wrong + right, "either", "tls"},
      {"verify-ca", wrong, "either", "TlsFailed"},
      {"verify-ca", "", "either", "TlsFailed"},
      {"verify-full", right, "either", "tls"},
  };
  for (const Case& c : cases) {
    ScriptedServer server(
        {.method = GetParam(),
         .identity = c.server == "no tls" ? Identity() : ServerIdentity(),
         .allows = [&](bool tls) { return c.server != (tls ? "plain only" : "tls only"); }});
    ConnectRequest request = server.request();
    request.tls_mode = c.mode;
    request.tls_ca = c.ca;
    EXPECT_EQ(Outcome(server, request), c.outcome) << "case " << &c - cases;
  }
}

TEST_P(ConnectTest, ChecksTheServerItselfAtEveryLogin) {
  struct Case {
    std::string host, common_name, names;
    bool matches;
  };
  const Case cases[] = {
      {"localhost", "db", "DNS:other,DNS:LOCALHOST", true},
      {"localhost", "localhost", "", true},
      {"localhost", "localhost", "DNS:other", false},
      {"localhost", "db", "DNS:local*", false},
      {"localhost", "db", "IP:127.0.0.1", false},
      {"127.0.0.1", "db", "DNS:127.0.0.1", true},
      {"127.0.0.1", "127.0.0.1", "DNS:other", true},
      {"127.0.0.1", "127.0.0.1", "IP:127.0.0.2", false},
  };
  for (const auto& [host, common_name, names, matches] : cases) {
    SCOPED_TRACE(fmt::format("{} with {} and {}", host, common_name, names));
    const Identity identity = Identity::Make(common_name, names);
    ScriptedServer server({.method = GetParam(), .identity = identity});
    ConnectRequest request = server.request();
    request.host = host;
    request.tls_ca = identity.certificate;
    request.tls_mode = "verify-ca";
    // From here on, sha256 goes straight to the relay, and libpq checks nothing for it.
    EXPECT_EQ(ConnectError(request), "no error");
    request.tls_mode = "verify-full";
    EXPECT_THAT(ConnectError(request), StartsWith(matches ? "no error" : "TlsFailed"));
    request.tls_mode = "require";
    request.tls_ca = ServerIdentity().certificate;
    EXPECT_THAT(ConnectError(request), StartsWith("TlsFailed"));
    EXPECT_EQ(PasswordsSeen(server), matches ? 2 : 1);
  }
}

TEST_P(ConnectTest, PresentsAClientCertificate) {
  const Identity client = Identity::Make("cdc", "");
  ScriptedServer server(
      {.method = GetParam(), .identity = ServerIdentity(), .client_ca = client.certificate});
  ConnectRequest request = server.request();
  request.tls_mode = "require";
  request.tls_cert = client.certificate;
  request.tls_key = ServerIdentity().key;
  EXPECT_THAT(ConnectError(request), StartsWith("TlsFailed"));
  request.tls_key = client.key;
  EXPECT_EQ(ConnectError(request), "no error");
  request.tls_cert = request.tls_key = "";
  EXPECT_THAT(ConnectError(request), StartsWith("TlsFailed"));
}

TEST_P(ConnectTest, TriesAWrongPasswordOnce) {
  for (const char* mode : {"prefer", "allow"}) {
    ScriptedServer server({.method = GetParam(), .identity = ServerIdentity()});
    ConnectRequest request = server.request();
    request.tls_mode = mode;
    request.password = "Wrong@123";
    EXPECT_THAT(ConnectError(request), AllOf(StartsWith("LoginRejected"), Not(HasSubstr("Wrong@")),
                                             Not(HasSubstr("private"))));
    EXPECT_EQ(PasswordsSeen(server), 1);
  }
}

TEST_P(ConnectTest, SendsTheRequestAndNothingFromTheEnvironment) {
  const ScopedVariable password("PGPASSWORD", "Example@123");
  const ScopedVariable service("PGSERVICE", "missing");
  const ScopedVariable zone("PGTZ", "Asia/Tokyo");
  ForgetLibpqEnvironment();
  ScriptedServer server({.method = GetParam()});
  ConnectRequest request = server.request();
  request.database = "dbname=other user=admin";
  request.replication = true;
  request.settings = {{"DateStyle", "ISO, MDY"}};
  EXPECT_EQ(ConnectError(request), "no error");
  const std::map<std::string, std::string> expected = {
      {"user", request.user},          {"database", request.database},
      {"replication", "database"},     {"options", R"(-c DateStyle=ISO,\ MDY)"},
      {"application_name", "vastcdc"}, {"client_encoding", "UTF8"}};
  request.password = "";
  EXPECT_THAT(ConnectError(request), StartsWith("LoginRejected"));
  EXPECT_EQ(PasswordsSeen(server), 1);
  for (const Visit& visit : server.Finish()) EXPECT_EQ(visit.parameters, expected);
}

TEST(DialTest, LetsLibpqAbandonOneChallengeOnly) {
  ScriptedServer server({.method = "sm3"});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(ConnectError(server.request()), "no error");
  EXPECT_EQ(server.Finish().size(), 4);
}

TEST(DialTest, ExplainsAnMd5LineForASha256Password) {
  ScriptedServer server({.method = "mixed"});
  EXPECT_THAT(ConnectError(server.request()),
              AllOf(StartsWith("LoginMethodUnsupported"), HasSubstr("that line to sha256")));
  EXPECT_EQ(PasswordsSeen(server), 0);
}

TEST(DialTest, TakesOneTcpHostOnly) {
  const ScratchFolder folder;
  ScriptedServer server({});
  ConnectRequest request = server.request();
  for (const std::string& host : {""s, folder.path(), "127.0.0.1,127.0.0.1"s, "127.0.0.1\0"s}) {
    request.host = host;
    EXPECT_THAT(ConnectError(request), StartsWith("InvalidSource"));
  }
}

TEST(DialTest, EndsAtTheDeadlineOrOnRequest) {
  ScriptedServer silent({.method = "silent"});
  ConnectRequest request = silent.request();
  request.timeout = 20ms;
  EXPECT_THAT(ConnectError(request), StartsWith("DatabaseSilent"));

  std::stop_source stop;
  ScriptedServer stopping({.method = "silent", .session = [&](Peer& peer) {
                             stop.request_stop();
                             peer.Receive();
                           }});
  EXPECT_THAT(ConnectError(stopping.request(), stop.get_token()), StartsWith("Interrupted"));
}

TEST(RelayTest, KeepsItsSocketPrivateAndLeavesNothingBehind) {
  const ScratchFolder scratch;
  const std::string folder = scratch.path() + "/too,long" + std::string(150, 'g');
  const ScopedVariable variable("TMPDIR", folder);
  ScriptedServer server({});
  EXPECT_THAT(ConnectError(server.request()), StartsWith("RelayFailed"));

  std::filesystem::create_directory(folder);
  EXPECT_EQ(std::filesystem::status(RelaySocket().host()).permissions(),
            std::filesystem::perms::owner_all);
  const Connection connection(server.request(), {});
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

class SessionTest : public ::testing::TestWithParam<std::string> {
 protected:
  Connection& Connect(std::function<void(Peer&)> session) {
    server_.emplace(Script{.method = GetParam().starts_with("Relayed") ? "sha256" : "md5",
                           .identity = GetParam().ends_with("Tls") ? ServerIdentity() : Identity(),
                           .session = std::move(session)});
    return connection_.emplace(server_->request(), WaitContext{stop_.get_token()});
  }
  void Disconnect() {
    connection_.reset();
    server_.reset();
  }
  void Stop() { stop_.request_stop(); }

 private:
  std::stop_source stop_;
  std::optional<ScriptedServer> server_;
  std::optional<Connection> connection_;
};
INSTANTIATE_TEST_SUITE_P(, SessionTest,
                         ::testing::Values("Direct", "DirectTls", "Relayed", "RelayedTls"),
                         [](const auto& test) { return test.param; });

TEST_P(SessionTest, SurvivesAnErrorAndReturnsTheLastRows) {
  const std::string large(1 << 20, 'x');
  Connection& connection = Connect([](Peer& peer) {
    peer.Receive();
    peer.Send('E', ErrorBody("ERROR", "55P03", "lock timeout"));
    peer.Send('Z', "I");
    const std::string sql = peer.Receive();
    std::string row = "\0\1"s;
    AppendInteger(row, static_cast<std::uint32_t>(sql.size() - 2));
    peer.Send('T', "\0\1a\0"s + std::string(18, '\0'));
    peer.Send('D', row + sql.substr(1, sql.size() - 2));
    peer.Send('D', "\0\1\xff\xff\xff\xff"s);
    peer.Write(WireMessage('C', "SELECT 2\0"s) + WireMessage('C', "COMMIT\0"s) +
               WireMessage('Z', "I"));
    peer.Receive();
    peer.Send('E', ErrorBody("FATAL", "42704", R"(replication slot "s" does not exist)"));
  });
  EXPECT_THAT(ErrorOf([&] { connection.Query("LOCK"); }),
              AllOf(StartsWith("DatabaseBusy"), Not(HasSubstr("private"))));
  EXPECT_TRUE(connection.Query(large) == (Rows{{large}, {""}}));
  EXPECT_EQ(ReasonOf([&] { connection.StartStream("START"); }), "DatabaseError");
  EXPECT_EQ(ReasonOf([&] { connection.Query("SELECT"); }), "DatabaseUnreachable");
}

TEST_P(SessionTest, AQueryEndsAtTheDeadlineOrOnRequest) {
  Connection& silent = Connect([](Peer& peer) { peer.Receive(), peer.Receive(); });
  EXPECT_EQ(ReasonOf([&] { silent.Query("SELECT", {}, 10ms); }), "DatabaseSilent");
  Disconnect();
  Connection& stopped = Connect([&](Peer& peer) { peer.Receive(), Stop(), peer.Receive(); });
  EXPECT_EQ(ReasonOf([&] { stopped.Query("SELECT"); }), "Interrupted");
}

TEST_P(SessionTest, DeliversTheLastFramesBeforeTheError) {
  Connection& connection = Connect([](Peer& peer) {
    BeginStream(peer);
    peer.Write(WireMessage('d', "one") + WireMessage('d', "two") +
               WireMessage('E', ErrorBody("FATAL", "42704", R"(publication "p" does not exist)")));
  });
  connection.StartStream("START");
  EXPECT_EQ(ReasonOf([&] {
              EXPECT_EQ(AwaitFrame(connection), "one");
              connection.SendFrame("late");
              EXPECT_EQ(AwaitFrame(connection), "two");
              AwaitFrame(connection);
            }),
            "DatabaseError");
}

TEST_P(SessionTest, AStreamThatIsCutIsRetryable) {
  Connection& connection = Connect([](Peer& peer) {
    BeginStream(peer);
    peer.Write(WireMessage('d', "half a frame").substr(0, 9));
  });
  connection.StartStream("START");
  EXPECT_EQ(ReasonOf([&] { AwaitFrame(connection); }), "DatabaseUnreachable");
}

TEST_P(SessionTest, StreamsAfterAStopAndSaysGoodbye) {
  std::vector<std::string> received;
  Connection& connection = Connect([&](Peer& peer) {
    BeginStream(peer);
    received = {peer.Receive(), peer.Receive()};
  });
  connection.StartStream("START");
  Stop();
  const Waker waker;
  EXPECT_FALSE(connection.Receive(1ms, waker));
  waker.Wake();
  EXPECT_FALSE(connection.Receive(1h, waker));
  connection.SendFrame("position");
  Disconnect();
  EXPECT_THAT(received, ElementsAre("dposition", "X"));
}

TEST_P(SessionTest, NeitherDirectionWaitsForTheOther) {
  // More than the sockets hold, each way. The server reads only when it has written everything.
  constexpr int kFrames = 128;
  const auto frame = [](int i) { return std::string(64'000, static_cast<char>(i)); };
  Connection& connection = Connect([frame](Peer& peer) {
    BeginStream(peer);
    for (int i = 0; i < kFrames; ++i) peer.Send('d', frame(i));
    int intact = 0;
    while (intact < kFrames && peer.Receive() == 'd' + frame(intact)) ++intact;
    peer.Send('d', std::to_string(intact));
  });
  connection.StartStream("START");
  for (int i = 0; i < kFrames; ++i) connection.SendFrame(frame(i));
  for (int i = 0; i < kFrames; ++i) ASSERT_TRUE(AwaitFrame(connection) == frame(i)) << i;
  EXPECT_EQ(AwaitFrame(connection), std::to_string(kFrames));
}

}  // namespace
}  // namespace vastcdc::db
