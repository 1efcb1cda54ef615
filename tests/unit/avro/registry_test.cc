#include "common/spec/manifest.h"
#include "tests/unit/support/fake_registry.h"
#include "tests/unit/support/testing.h"
#include "worker/format/avro/schema_difference.h"
#include "worker/format/avro/subjects.h"

namespace vastcdc::avro {
namespace {

std::string KeySchema(std::string_view fields, std::string_view name = "a.Key") {
  return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", name, fields);
}

TEST(RegistryTest, EachAnswerHasItsCause) {
  for (const auto& [response, reason] : std::vector<std::pair<http::Response, std::string>>{
           {{401, ""}, "SchemaRegistryDenied"},
           {{403, R"({"message":7})"}, "SchemaRegistryDenied"},
           {{429, ""}, "SchemaRegistryUnreachable"},
           {{500, R"({"error_code":50001})"}, "SchemaRegistryUnreachable"},
           {{302, ""}, "SchemaRegistryMisconfigured"},
           {{404, "<html>"}, "SchemaRegistryMisconfigured"},
           {{200, "<html>"}, "SchemaRegistryMisconfigured"},
           {{200, R"({"id":-1,"schema":1})"}, "SchemaRegistryMisconfigured"},
           {{200, R"({"id":4294967296})"}, "SchemaRegistryMisconfigured"}}) {
    FakeRegistry fake;
    fake.forced = response;
    const auto client = fake.NewClient();
    EXPECT_EQ(ReasonOf([&] { return client->Register("s", "{}"); }), reason) << response.body;
    EXPECT_EQ(ReasonOf([&] { return client->SchemaOf(1); }), reason) << response.body;
    EXPECT_EQ(ReasonOf([&] { return client->VersionsOf("s"); }), reason) << response.body;
  }
}

TEST(RegistryTest, ARefusalIsCutShortAndCannotSteerATerminal) {
  FakeRegistry fake;
  fake.forced = {409, R"({"message":"no\u001b[2J \nthe whole schema"})"};
  EXPECT_EQ(fake.NewClient()->Register("s", "{}").refusal, R"(no\u001b[2J...)");
}

TEST(RegistryTest, AKeyKeepsItsIdWhileItsLayoutStays) {
  FakeRegistry fake;
  Subjects subjects(fake.NewClient());
  const auto id_of = [&](const std::string& schema) {
    return subjects.IdOf({"t-key", schema, "s.t", true});
  };
  const std::string plain = KeySchema(R"({"name":"id","type":"int"})");
  EXPECT_EQ(id_of(plain), 1);
  EXPECT_EQ(id_of(KeySchema(R"({"name":"id","type":"long"})")), 2);
  EXPECT_EQ(
      id_of(KeySchema(R"({"name":"id","type":{"type":"int","connect.default":0},"default":0})",
                      "renamed.Key")),
      1);
  EXPECT_EQ(id_of(KeySchema(R"({"name":"id","type":{"type":"int","connect.name":"Date"}})")), 3);
  EXPECT_EQ(id_of(KeySchema(R"({"name":"id","type":["null","int"]})")), 4);
  EXPECT_EQ(id_of(KeySchema(R"({"name":"id","type":["int","null"]})")), 5);
  fake.requests = 0;
  EXPECT_EQ(id_of(plain), 1);
  EXPECT_EQ(fake.requests, 0);
}

TEST(RegistryTest, ADifferenceNamesEachChange) {
  const TypePtr before = ParseSchema(KeySchema(
      R"({"name":"a","type":"int"},{"name":"b","type":["null","int"]},{"name":"c","type":"int"})"));
  const TypePtr after = ParseSchema(KeySchema(
      R"({"name":"a","type":"string"},{"name":"b","type":"int"},{"name":"d","type":"int"})"));
  EXPECT_EQ(
      DescribeDifference(*before, *after),
      R"(changes "a" from int to string, makes "b" NOT NULL, adds "d" without a default, drops "c")");
  EXPECT_EQ(DescribeDifference(*before, *before), "");
}

Pipeline PipelineWithKafka(std::string_view kafka) {
  return ParseManifest(fmt::format(R"(
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata: {{name: p}}
spec:
  source: {{host: db, database: shop, user: cdc}}
  tables: {{include: [public.*]}}
  kafka: {{brokers: [kafka], format: debezium, {}}})",
                                   kafka),
                       "p.yaml");
}

TEST(RegistryTest, TheManifestNeedsBothAvroAndARegistry) {
  const std::string with_avro = "debezium: {encoding: Avro}, schemaRegistry: ";
  for (const auto& [kafka, problem] : std::vector<std::pair<std::string, std::string>>{
           {"debezium: {encoding: Avro}", "encoding: needs a registry"},
           {"schemaRegistry: {url: 'http://r'}", "schemaRegistry: has no effect"},
           {with_avro + "{url: 'http://r', user: u}", "both user and password"},
           {with_avro + "{url: 'http://r', tls: {}}", "tls: has no effect"},
           {with_avro + "{url: 'https://u:hunter2@r'}", "schemaRegistry.url"},
           {"debezium: {encoding: Avro, keySchemas: false}, schemaRegistry: {url: 'http://r'}",
            "keySchemas: cannot be false"}}) {
    const std::string error = ErrorOf([&, &text = kafka] { return PipelineWithKafka(text); });
    EXPECT_THAT(error, testing::HasSubstr(problem));
    EXPECT_THAT(error, testing::Not(testing::HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace vastcdc::avro
