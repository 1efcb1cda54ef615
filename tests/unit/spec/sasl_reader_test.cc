#include "common/spec/manifest.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

Pipeline PipelineWithSasl(const std::string& fields) {
  return ParseManifest(
      "{apiVersion: vastcdc.io/v1, kind: CdcPipeline, metadata: {name: shop}, spec: {source: "
      "{host: db, user: cdc, database: shop}, tables: {include: [shop.t]}, kafka: {brokers: "
      "['kafka:9092'], sasl: {" +
          fields + "}}}}",
      "p.yaml");
}

std::string KerberosFields(const std::string& more) {
  return "mechanism: GSSAPI, kerberos: {keytab: {file: k}, " + more + "}";
}

std::string OauthFields(const std::string& more) {
  return "mechanism: OAUTHBEARER, oauth: {clientId: cdc, clientSecret: {file: s}, " + more + "}";
}

// By the name of each secret, what is read of one whose bytes are `value`.
std::map<std::string, std::string> SecretsAsRead(const Pipeline& pipeline,
                                                 const std::string& value) {
  std::map<std::string, std::string> read;
  for (const SecretRef& ref : SecretRefs(pipeline)) {
    read[ref.name] = ReadSecret([&](const SecretRef&) { return value; }, ref);
  }
  return read;
}

TEST(SaslReaderTest, OnlyTheKeytabIsReadByteForByte) {
  using Read = std::map<std::string, std::string>;
  const Pipeline kerberos = PipelineWithSasl(KerberosFields("principal: a/b@C, config: {file: c}"));
  EXPECT_EQ(kerberos.kafka.sasl.value().kerberos.value().service_name, "kafka");
  EXPECT_EQ(SecretsAsRead(kerberos, "x\n"), (Read{{"k", "x\n"}, {"c", "x"}}));
  const std::string binary("\5\2\0\n", 4);
  EXPECT_EQ(SecretsAsRead(PipelineWithSasl(KerberosFields("principal: a")), binary).at("k"),
            binary);
  const Pipeline oauth =
      PipelineWithSasl(OauthFields("tokenUrl: 'https://[::1]:8/a%20?p=b', tls: {ca: {file: c}}"));
  EXPECT_EQ(SecretsAsRead(oauth, "x\n"), (Read{{"s", "x"}, {"c", "x"}}));
}

TEST(SaslReaderTest, RefusesWhatDoesNotFitTheMechanism) {
  const std::pair<std::string, const char*> cases[] = {
      {"mechanism: PLAIN, user: u", "password"},
      {"mechanism: SCRAM-SHA-256, password: {env: P}", "user"},
      {"mechanism: GSSAPI", "kerberos"},
      {"mechanism: OAUTHBEARER", "oauth"},
      {"user: u, " + KerberosFields("principal: a"), "user"},
      {"mechanism: PLAIN, user: u, password: {env: P}, kerberos: {principal: a, keytab: {env: K}}",
       "kerberos"},
      {KerberosFields("principal: 'a; true'"), "kerberos.principal"},
      {KerberosFields("principal: a, serviceName: '`true`'"), "kerberos.serviceName"},
      {OauthFields("tokenUrl: 'file:///token'"), "oauth.tokenUrl"},
      {OauthFields("tokenUrl: 'https://cdc:secret@login/token'"), "oauth.tokenUrl"},
      {OauthFields("tokenUrl: 'https://login/a b'"), "oauth.tokenUrl"},
      {OauthFields("tokenUrl: 'http://login/token', tls: {ca: {file: c}}"), "oauth.tls"}};
  for (const auto& one : cases) {
    EXPECT_THAT(ErrorOf([&] { PipelineWithSasl(one.first); }),
                testing::HasSubstr(fmt::format("spec.kafka.sasl.{}: ", one.second)));
  }
}

}  // namespace
}  // namespace vastcdc
