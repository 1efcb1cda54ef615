#include "operator/source/credentials.h"

#include "common/base/base64.h"
#include "tests/unit/kube/scripted_server.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

class CredentialsTest : public testing::Test {
 protected:
  void ReplyWithSecret(const char* key, const char* type = "Opaque") {
    server.Reply(200, {{"type", type}, {"data", {{key, ToBase64("hunter2")}}}});
  }
  void ReplyWithCopy(const char* value) {
    server.Reply(200, BuildCredentials(pipeline, {{"spec.source.password", value}}));
  }
  void ReplyNotFound() { server.Reply(404, {{"details", {{"name", "db"}}}}); }
  std::string ReadError() {
    return ErrorOf([&] { std::ignore = credentials.Read(*pipeline.source.password); });
  }

  kube::ScriptedServer server;
  kube::Client client = server.Connect();
  const Pipeline pipeline = *BuildDesiredState(SampleResource(), SampleSettings()).pipeline;
  Credentials credentials{client, pipeline, {}};
};

TEST_F(CredentialsTest, ReadsFromThePipelinesNamespace) {
  ReplyWithSecret("password");
  EXPECT_EQ(credentials.Read(*pipeline.source.password), "hunter2");
  EXPECT_EQ(server.RequestAt(0).target, "/api/v1/namespaces/shop/secrets/db");
}

TEST_F(CredentialsTest, NamesAMissingKeyButNoValue) {
  ReplyWithSecret("other");
  EXPECT_THAT(ReadError(), testing::AllOf(testing::HasSubstr("the Secret db has no key password"),
                                          testing::Not(testing::HasSubstr("hunter2"))));
}

TEST_F(CredentialsTest, RefusesAServiceAccountsToken) {
  ReplyWithSecret("password", "kubernetes.io/service-account-token");
  EXPECT_THAT(ReadError(), testing::HasSubstr("is a service account's token"));
}

TEST_F(CredentialsTest, OnlyACleanUpTurnsToTheCopy) {
  ReplyNotFound();
  EXPECT_THAT(ReadError(), testing::HasSubstr("the namespace shop has no Secret db"));
  ReplyWithCopy("old");
  EXPECT_EQ(credentials.ReadOrUseCopy(*pipeline.source.password), "old");
}

TEST_F(CredentialsTest, AnUnchangedCopyIsNotWritten) {
  ReplyWithSecret("password");
  ReplyWithCopy("hunter2");
  credentials.SaveCopy();
  EXPECT_EQ(server.RequestCount(), 2);
}

TEST_F(CredentialsTest, ARotatedPasswordRenewsTheCopy) {
  ReplyWithSecret("password");
  ReplyWithCopy("old");
  ReplyWithCopy("hunter2");
  credentials.SaveCopy();
  ASSERT_EQ(server.RequestCount(), 3);
  EXPECT_THAT(server.RequestAt(2).body, testing::HasSubstr(ToBase64("hunter2")));
}

}  // namespace
}  // namespace vastcdc::op
