#include "common/kube/config.h"

#include "common/kube/client.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// "Q0E=" is "CA".
constexpr const char* kPlainCluster =
    "server: 'https://api.test:6443', certificate-authority-data: Q0E=";

// The current context is the second of each list.
std::string Kubeconfig(const std::string& cluster, const std::string& user) {
  return fmt::format(R"(
current-context: b
contexts:
  - {{name: a, context: {{cluster: a, user: a}}}}
  - {{name: b, context: {{cluster: b, user: b, namespace: shop}}}}
clusters:
  - {{name: a, cluster: {{server: 'https://other.test'}}}}
  - {{name: b, cluster: {{{}}}}}
users:
  - {{name: a, user: {{exec: {{command: login}}}}}}
  - {{name: b, user: {{{}}}}}
)",
                     cluster, user);
}

TEST(KubeconfigTest, FollowsTheCurrentContext) {
  const Config config = ParseKubeconfig(
      Kubeconfig(std::string(kPlainCluster) + ", insecure-skip-tls-verify: false", "token: abc"),
      "/");
  EXPECT_EQ(config.server, "https://api.test:6443");
  EXPECT_EQ(config.default_namespace, "shop");
  EXPECT_EQ(config.ca_pem, "CA");
  EXPECT_EQ(ReadToken(config), "abc");
}

TEST(KubeconfigTest, FindsRelativePathsBesideTheFile) {
  const ScratchFolder folder;
  folder.Write("kube/ca.crt", "CA");
  folder.Write("kube/pki/me.crt", "CERT");
  folder.Write("kube/token", "from-file\n");
  const std::string key = folder.Write("me.key", "KEY");
  const Config config = LoadConfig(folder.Write(
      "kube/config",
      Kubeconfig(
          "server: 'https://api.test', certificate-authority: ca.crt",
          "token: abc, tokenFile: token, client-certificate: pki/me.crt, client-key: " + key)));
  EXPECT_EQ(config.ca_pem, "CA");
  EXPECT_EQ(config.client_cert_pem, "CERT");
  EXPECT_EQ(config.client_key_pem, "KEY");
  EXPECT_EQ(ReadToken(config), "from-file");
}

TEST(KubeconfigTest, SaysWhatIsWrongWithoutQuotingCredentials) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "no current-context"},
      {"current-context: gone", "no context named \"gone\""},
      {"users:\n  - token: \"hunter2\\q\"", "not YAML at line 2"},
      {Kubeconfig("server: 'https://api.test'", ""), "no certificate-authority"},
      {Kubeconfig("server: 'http://api.test'", ""), "not a plain https URL"},
      {Kubeconfig("server: 'https://me:hunter2@api.test'", ""), "not a plain https URL"},
      {Kubeconfig(std::string(kPlainCluster) + ", insecure-skip-tls-verify: true", ""),
       "`insecure-skip-tls"},
      {Kubeconfig(std::string(kPlainCluster) + ", proxy-url: 'http://me:hunter2@proxy.test'", ""),
       "`proxy-url`"},
      {Kubeconfig(kPlainCluster, "exec: {command: hunter2}"), "`exec`"},
      {Kubeconfig(kPlainCluster, "as: admin"), "`as`"},
      {Kubeconfig(kPlainCluster, "client-key-data: hunter2"), "client-key-data is not base64"},
      {Kubeconfig(kPlainCluster, "client-key-data: Q0E="), "only one of"},
      {Kubeconfig(kPlainCluster, "client-key: key"), "/nonexistent/key does not exist"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(
        ErrorOf([&] { return ParseKubeconfig(refused.first, "/nonexistent"); }),
        AllOf(StartsWith("BadKubeconfig"), HasSubstr(refused.second), Not(HasSubstr("hunter2"))));
  }
}

RC_GTEST_PROP(KubeconfigTest, ADamagedFileIsRefusedOrStillAsksForTls, ()) {
  std::string yaml = Kubeconfig(kPlainCluster, "token: abc");
  yaml.replace(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, yaml.size())),
               *rc::gen::inRange<std::size_t>(0, 12),
               *rc::gen::resize(4, rc::gen::container<std::string>(
                                       rc::gen::elementOf(std::string("{}[]:,-&*!?'\"\n ~a")))));
  try {
    const Config config = ParseKubeconfig(yaml, "/nonexistent");
    RC_ASSERT(config.server.starts_with("https://") && !config.ca_pem.empty());
  } catch (const Error& error) {
    RC_ASSERT(error.cause().reason == "BadKubeconfig");
  }
}

TEST(InClusterConfigTest, ReadsTheServiceAccountAndNamesAnIpv6Server) {
  const ScratchFolder folder;
  folder.Write("namespace", "shop\n");
  folder.Write("ca.crt", "CA");
  folder.Write("token", "abc\n");
  const Config config = InClusterConfig("10.96.0.1", "443", folder.path());
  EXPECT_EQ(config.server, "https://10.96.0.1:443");
  EXPECT_EQ(config.default_namespace, "shop");
  EXPECT_EQ(config.ca_pem, "CA");
  EXPECT_EQ(ReadToken(config), "abc");
  EXPECT_EQ(InClusterConfig("fd00::1", "443", folder.path()).server,
            "https://kubernetes.default.svc:443");
}

TEST(KubeTokenTest, CannotAddAHeader) {
  EXPECT_THAT(ErrorOf([] { return ReadToken({.token = "hunter2\r\nHost: x"}); }),
              AllOf(StartsWith("BadKubeconfig"), Not(HasSubstr("hunter2"))));
}

TEST(KubeTransportTest, RefusesABadAddressOrCaBeforeConnecting) {
  for (const char* server : {"http://api.test", "https://", "https://api .test"}) {
    EXPECT_THAT(ErrorOf([&] { return Client(Config{.server = server}); }),
                StartsWith("BadKubeconfig: the API server's address is not an https URL"));
  }
  EXPECT_THAT(ErrorOf([] { return Client(Config{.server = "https://api.test", .ca_pem = "CA"}); }),
              StartsWith("BadKubeconfig: the CA certificate is not in PEM form"));
}

}  // namespace
}  // namespace vastcdc::kube
