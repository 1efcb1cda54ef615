#include "common/spec/manifest.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/names.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kMinimal = R"(apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata:
  name: shop
spec:
  source:
    host: db
    database: shop
    user: cdc
  tables:
    include:
      - public.users
  kafka:
    brokers: [kafka:9092]
)";

// The minimal manifest, with the first `from` replaced.
std::string Edited(std::string_view from, std::string_view to) {
  return std::string(kMinimal).replace(kMinimal.find(from), from.size(), to);
}
// These add a line, which is line 10 in the first case and line 15 in the others.
std::string WithSource(const std::string& line) {
  return Edited("cdc\n", "cdc\n    " + line + "\n");
}
std::string WithKafka(const std::string& line) { return std::string(kMinimal) + "    " + line; }
std::string WithSpec(const std::string& line) { return std::string(kMinimal) + "  " + line; }

std::string Refusal(const std::string& text) {
  return ErrorOf([&] { (void)ParseManifest(text, "p.yaml"); });
}

void ExpectRefusals(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [text, refusal] : cases) {
    EXPECT_THAT(Refusal(text), StartsWith("InvalidManifest: p.yaml:" + refusal)) << text;
  }
}

TEST(ManifestTest, VerifiesTheServerOnceACaIsGiven) {
  const auto mode = [](const std::string& line) {
    return ParseManifest(WithSource(line), "p.yaml").source.tls_mode;
  };
  EXPECT_EQ(mode("tls: {ca: {env: CA}}"), "verify-full");
  EXPECT_EQ(mode("tls: {mode: verify-ca, ca: {env: CA}}"), "verify-ca");
}

TEST(ManifestTest, SourceAndTablesHaveTheDocumentedDefaults) {
  const Pipeline pipeline = ParseManifest(std::string(kMinimal), "p.yaml");
  const SourceSpec& source = pipeline.source;
  EXPECT_EQ(pipeline.kube_namespace, "default");
  EXPECT_THAT(source.endpoints, ElementsAre(testing::FieldsAre("db", 5432, 5432)));
  EXPECT_EQ(source.tls_mode, "prefer");
  EXPECT_EQ(source.plugin, "pgoutput");
  const std::string name = DerivedName("", "default", "shop");
  EXPECT_THAT(source.publication, testing::FieldsAre(name, true));
  EXPECT_THAT(source.slot,
              testing::FieldsAre(name, true, std::nullopt, 10ULL << 30U, std::nullopt));
  EXPECT_TRUE(pipeline.tables.include_new);
  EXPECT_EQ(pipeline.tables.identity, IdentityPolicy::kCheck);
  EXPECT_TRUE(SecretRefs(pipeline).empty());
}

TEST(ManifestTest, DeliveryHasTheDocumentedDefaults) {
  const Pipeline pipeline = ParseManifest(std::string(kMinimal), "p.yaml");
  const KafkaSpec& kafka = pipeline.kafka;
  const std::string name = DerivedName("", "default", "shop");
  EXPECT_EQ(TopicFor(pipeline, {"public", "users"}), "default.shop.public.users");
  EXPECT_TRUE(kafka.exactly_once && kafka.create_topics);
  EXPECT_EQ(kafka.partitions, 3);
  EXPECT_EQ(kafka.replication_factor, std::nullopt);
  EXPECT_EQ(kafka.compression, "lz4");
  EXPECT_EQ(kafka.state_topic, name + "-state");
  EXPECT_EQ(kafka.dead_letter_topic, name + "-dead-letters");
  EXPECT_EQ(kafka.transactional_id, name);
  EXPECT_EQ(pipeline.time_zone, "UTC");
  EXPECT_EQ(pipeline.checkpoint_interval, 10s);
  EXPECT_FALSE(pipeline.dead_letters || pipeline.paused || kafka.tls || kafka.sasl);
}

TEST(ManifestTest, SchemaChangesAreSentOnlyOnRequest) {
  const KafkaSpec unset = ParseManifest(std::string(kMinimal), "p.yaml").kafka;
  EXPECT_EQ(unset.schema_change_topic, "");
  EXPECT_FALSE(unset.canal.ddl);
  EXPECT_EQ(ParseManifest(WithKafka("schemaChangeTopic: ddl"), "p.yaml").kafka.schema_change_topic,
            "ddl");
  EXPECT_TRUE(ParseManifest(WithKafka("canal: {ddl: true}"), "p.yaml").kafka.canal.ddl);
}

TEST(ManifestTest, SchemaChangesNeedATopicOfTheirOwn) {
  for (const std::string other : {"topic", "stateTopic", "deadLetterTopic"}) {
    EXPECT_THAT(Refusal(WithKafka("schemaChangeTopic: one\n    " + other + ": one")),
                AllOf(HasSubstr("schemaChangeTopic"), HasSubstr("must be a topic of its own")));
  }
}

Pipeline EveryField() {
  return ParseManifest(ReadSourceFile("tests/data/manifests/every-field.yaml"), "p.yaml");
}

TEST(ManifestTest, ReadsEveryFieldOfSourceAndTables) {
  using testing::FieldsAre;
  const Pipeline pipeline = EveryField();
  const SourceSpec& source = pipeline.source;
  EXPECT_THAT(source.endpoints, ElementsAre(FieldsAre("db-0", 26000, 26001),
                                            FieldsAre("db-1", 5432, 5432), FieldsAre("::1", 1, 2)));
  EXPECT_THAT((std::vector{source.database, source.user, source.encoding, source.tls_mode}),
              ElementsAre("My-Db", "cdc", "GBK", "verify-full"));
  EXPECT_THAT(source.publication, FieldsAre("Their Pub", false));
  EXPECT_THAT(source.slot, FieldsAre("our_slot", true, OnLoss::kContinue, 5000U, 7000U));
  EXPECT_TRUE(pipeline.tables.selection.Selects({"app", "订单"}));
  EXPECT_FALSE(pipeline.tables.selection.Selects({"public", "tmp_1"}));
  EXPECT_FALSE(pipeline.tables.include_new);
  EXPECT_EQ(pipeline.tables.identity, IdentityPolicy::kKeyOnly);
}

TEST(ManifestTest, ReadsEveryOtherField) {
  const Pipeline pipeline = EveryField();
  const KafkaSpec& kafka = pipeline.kafka;
  EXPECT_THAT(kafka.brokers, ElementsAre("kafka-0:9093", "[::1]:9093"));
  EXPECT_THAT(
      (std::vector{kafka.topic, kafka.state_topic, kafka.transactional_id, kafka.dead_letter_topic,
                   kafka.compression, kafka.sasl->mechanism, kafka.sasl->user}),
      ElementsAre("cdc.{database}.{table}", "state", "txn", "dead", "zstd", "SCRAM-SHA-512",
                  "producer"));
  EXPECT_FALSE(kafka.create_topics || kafka.exactly_once);
  EXPECT_EQ(kafka.partitions, 12);
  EXPECT_EQ(kafka.replication_factor, 2);
  EXPECT_EQ(kafka.max_message_bytes, 2048);
  EXPECT_EQ(kafka.properties.at("linger.ms"), "20");
  EXPECT_THAT((std::vector{pipeline.kube_namespace, pipeline.uid, pipeline.time_zone,
                           pipeline.request.id, pipeline.log_level}),
              ElementsAre("sales", "0b1c", "Asia/Shanghai", "first", "debug"));
  EXPECT_TRUE(pipeline.dead_letters && pipeline.paused);
  EXPECT_EQ(pipeline.checkpoint_interval, 2min);
  EXPECT_EQ(pipeline.spill_limit, 3U << 20U);
}

TEST(ManifestTest, SnapshotParallelismIsTwoUnlessGivenAndAtMostSixteen) {
  const auto with = [](int n) { return WithSpec(fmt::format("snapshot: {{parallelism: {}}}", n)); };
  EXPECT_EQ(ParseManifest(std::string(kMinimal), "p.yaml").snapshot.parallelism, 2);
  EXPECT_EQ(ParseManifest(with(16), "p.yaml").snapshot.parallelism, 16);
  ExpectRefusals({{with(0), "15: spec.snapshot.parallelism: must be at least 1"},
                  {with(17), "15: spec.snapshot.parallelism: must be at most 16"}});
}

TEST(ManifestTest, ListsEachSecretWithItsField) {
  std::vector<std::string> refs;
  for (const SecretRef& ref : SecretRefs(EveryField())) {
    refs.push_back(
        fmt::format("{} {} {} {}", ref.field, static_cast<int>(ref.kind), ref.name, ref.key));
  }
  EXPECT_EQ(Join(refs, "\n"),
            "spec.source.password 1 DB_PASSWORD \nspec.source.tls.ca 2 /tls/ca.pem \n"
            "spec.source.tls.cert 0 db-tls tls.crt\nspec.source.tls.key 0 db-tls tls.key\n"
            "spec.kafka.tls.ca 2 /tls/ca.pem \nspec.kafka.sasl.password 1 KAFKA_PASSWORD ");
}

TEST(ManifestTest, NullMeansTheDefault) {
  EXPECT_EQ(ParseManifest(WithSource("port:"), "p.yaml").source.endpoints.at(0).port, 5432);
}

TEST(ManifestTest, SuggestsTheNearestName) {
  ExpectRefusals({
      {WithSource("pasword: {env: A}"),
       R"(10: spec.source.pasword: no such field. Did you mean "password"?)"},
      {WithKafka("delivery: exactlyonce"),
       R"(15: spec.kafka.delivery: this value is not supported. Did you mean "ExactlyOnce"?)"},
      {WithKafka("compression: brotli"),
       "15: spec.kafka.compression: this value is not supported. Use one of: none, gzip,"},
      {Edited("spec:", "spek:"), R"(5: spek: no such field. Did you mean "spec"?)"},
      {Edited("  kafka:", "kafka:"), "13: kafka: no such field. Should it be indented under spec?"},
  });
}

TEST(ManifestTest, NamesFileLineAndFieldOfWhatTheSchemaRefuses) {
  ExpectRefusals({
      {Edited("    user: cdc\n", ""), "6: spec.source.user: is required"},
      {WithSource("port: '5432'"), "10: spec.source.port: must be a whole number"},
      {WithSource("port: 1.5"), "10: spec.source.port: must be a whole number"},
      {WithSource("port: 0"), "10: spec.source.port: must be at least 1"},
      {WithSource("port: 4294972728"), "10: spec.source.port: must be at most 65535"},
      {Edited("user: cdc", "user: no"), "9: spec.source.user: must be text; put it in quotes"},
      {Edited("user: cdc", R"(user: "a\0b")"), "9: spec.source.user: must not hold a NUL"},
      {Edited("host: db", "host: /var/run"), "7: spec.source.host: must match"},
      {WithSource("password: {env: A, file: b}"), "10: spec.source.password: must have at most 1"},
      {WithSource("password: {secretKeyRef: {name: a, key: ..}}"),
       "10: spec.source.password.secretKeyRef.key: must match"},
      {WithSource(R"(slot: {name: "a\n"})"), "10: spec.source.slot.name: must match"},
      {Edited("[kafka:9092]", "[]"), "14: spec.kafka.brokers: must have at least 1"},
      {Edited("[kafka:9092]", "kafka:9092"), "14: spec.kafka.brokers: must be a list"},
      {WithKafka("topic: '{0}'"), "15: spec.kafka.topic: must match"},
      {WithSpec("checkpoint: {interval: 0s}"), "15: spec.checkpoint.interval: must match"},
      {WithSpec("paused: 'true'"), "15: spec.paused: must be true or false"},
  });
}

TEST(ManifestTest, RefusesWhatASchemaCannotExpress) {
  ExpectRefusals({
      {Edited("host: db", "host: db:5432"), "7: spec.source.host: must not hold a port"},
      {WithSource("standbys: [{host: a}, {host: 'b:1'}]"),
       "10: spec.source.standbys[1].host: must not hold a port"},
      {WithSource("tls: {mode: verify-ca}"), "10: spec.source.tls.ca: is required"},
      {WithKafka("tls: {cert: {env: A}}"), "15: spec.kafka.tls: needs both cert and key"},
      {WithSource("publication: {name: 一二三四五六七八九十一二三四五六七八九十一二}"),
       "10: spec.source.publication.name: must be at most 63 bytes"},
      {WithSource("slot: {manage: false, walLimit: 1Gi}"),
       "10: spec.source.slot.walLimit: would drop a slot"},
      {WithSpec("worker: {spillLimit: -1}"), "15: spec.worker.spillLimit: must be a size"},
      {WithSpec("worker: {spillLimit: 999999999999999Ti}"),
       "15: spec.worker.spillLimit: must be a size"},
      {Edited("users\n", "users\n      - orders\n"),
       "13: spec.tables.include[1]: must be schema.table"},
      {WithKafka("topic: a\n    stateTopic: a"),
       "16: spec.kafka.stateTopic: must be a topic of its own"},
  });
}

TEST(ManifestTest, RefusesAnotherResourceOrAnUnsafeName) {
  ExpectRefusals({
      {"", "1: there is nothing in the file"},
      {"- a list", "1: kind: must be CdcPipeline"},
      {Edited("CdcPipeline", "Pipeline"), "2: kind: must be CdcPipeline"},
      {Edited("/v1", "/v2"), "1: apiVersion: must be vastcdc.io/v1"},
      {Edited("name: shop", "name: ../shop"), "4: metadata.name: must be"},
      {Edited("name: shop", "name: shop\n  namespace: A"), "5: metadata.namespace: must be"},
      {fmt::format("{0}---\n{0}", kMinimal), "17: a second CdcPipeline"},
  });
}

TEST(ManifestTest, RefusesKafkaPropertiesThatRunCodeOrWeakenDelivery) {
  for (const char* name : {"plugin.library.paths", "sasl.kerberos.kinit.cmd", "ssl.engine.location",
                           "ssl.providers", "enable.idempotence", "acks", "partitioner",
                           "message.timeout.ms", "transactional.id", "bootstrap.servers"}) {
    EXPECT_THAT(Refusal(WithKafka(fmt::format("properties: {{{}: x}}", name))),
                HasSubstr(fmt::format("15: spec.kafka.properties.{}: no such field", name)));
  }
}

TEST(ManifestTest, NeverQuotesAPasswordWrittenInPlace) {
  for (const char* line : {"password: hunter2", "password: {env: [hunter2]}"}) {
    EXPECT_THAT(Refusal(WithSource(line)),
                AllOf(HasSubstr("10: spec.source.password"), Not(HasSubstr("hunter2"))));
  }
}

TEST(ManifestTest, ReportsSeveralProblemsAtOnceButNotWithoutEnd) {
  std::string text(kMinimal);
  for (int i = 0; i < 30; ++i) text += fmt::format("  wrong{}: 1\n", i);
  const std::string refusal = Refusal(text);
  EXPECT_EQ(Split(refusal, '\n').size(), 10);
}

TEST(ManifestTest, FindsThePipelineAmongOtherObjects) {
  EXPECT_EQ(ParseManifest(fmt::format("kind: Secret\n---\n{}---\n", kMinimal), "p.yaml").name,
            "shop");
}

TEST(ManifestTest, ResourceTakesTheClusterNameAndItsErrorsHaveNoLine) {
  auto resource = nlohmann::json::parse(R"({
    "apiVersion": "vastcdc.io/v1", "metadata": {"name": "shop", "namespace": "sales"},
    "spec": {"source": {"host": "db", "database": "d", "user": "u"},
             "tables": {"include": ["a.b"]}, "kafka": {"brokers": ["k"]}}})");
  EXPECT_EQ(ParseResource(resource, "east").source.slot.name, DerivedName("east", "sales", "shop"));
  resource["spec"].erase("tables");
  EXPECT_THAT(ErrorOf([&] { (void)ParseResource(resource, ""); }),
              StartsWith("InvalidManifest: spec.tables: is required"));
}

TEST(ManifestTest, EveryExampleIsValid) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(VASTCDC_SOURCE_DIR "/deploy/examples")) {
    EXPECT_EQ(Refusal(ReadManifestFile(file.path())), "no error") << file.path().string();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(ManifestTest, MissingFileSaysHowToNameOne) {
  const ScratchFolder folder;
  EXPECT_THAT(ErrorOf([&] { (void)ReadManifestFile(folder.path() + "/p.yaml"); }),
              AllOf(StartsWith("InvalidManifest: there is no file"), HasSubstr("-f")));
}

TEST(ManifestTest, CutShortAtAnyByteItIsRefusedWithFileAndLine) {
  for (std::size_t size = 0; size + 1 < kMinimal.size(); ++size) {
    EXPECT_THAT(Refusal(std::string(kMinimal.substr(0, size))),
                testing::ContainsRegex("^InvalidManifest: p.yaml:[0-9]+: "))
        << size;
  }
}

TEST(ManifestTest, RefusesRulesAndFormatOptionsThatCannotWork) {
  const auto with_rule = [](const std::string& rule) {
    return Refusal(Edited("    include:", "    rules: [" + rule + "]\n    include:"));
  };
  EXPECT_THAT(with_rule("{match: users}"), HasSubstr("rules[0].match: must be schema.table"));
  EXPECT_THAT(with_rule("{match: a.b, maskColumns: {c: Hash}}"),
              HasSubstr("Add spec.tables.maskKey"));
  EXPECT_THAT(with_rule("{match: a.b, maskColumns: {c: hash}}"),
              HasSubstr("Did you mean \"Hash\""));
  EXPECT_EQ(with_rule("{match: a.b, maskColumns: {c: Redact}}"), "no error");
  EXPECT_THAT(Refusal(WithKafka("debezium: {}")), HasSubstr("has no effect with the format canal"));
  EXPECT_THAT(Refusal(WithKafka("format: wal2json\n    wal2json: {formatVersion: 1}")),
              HasSubstr("must be one topic for all tables"));
}

}  // namespace
}  // namespace vastcdc
