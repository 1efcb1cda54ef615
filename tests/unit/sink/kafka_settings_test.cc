#include "worker/sink/kafka/kafka_settings.h"

#include <librdkafka/rdkafka.h>

#include <array>
#include <memory>

#include "common/base/text.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kafka {
namespace {

KafkaSpec PlainSpec() {
  return {.brokers = {"a:1", "b:2"},
          .transactional_id = "txn",
          .compression = "lz4",
          .max_message_bytes = 1'000'000};
}

std::string SecretByName(const SecretRef& ref) { return "value of " + ref.name; }

Settings AllSettings(const KafkaSpec& spec) {
  Settings settings = ProducerSettings(spec, 1'000'000);
  settings.merge(Settings(Access(spec, SecretByName).settings()));
  return settings;
}

// The names under kafka.properties in the CRD, which are its only fields with a dot.
std::vector<std::string> AllowedProperties() {
  const std::string crd = ReadSourceFile("crds/cdcpipelines.yaml");
  std::vector<std::string> names;
  for (const std::string_view line : Split(crd, '\n')) {
    const std::string_view name = Trim(line.substr(0, line.find(':')));
    if (Contains(line, ": {x-kubernetes-int-or-string") && Contains(name, "."))
      names.emplace_back(name);
  }
  return names;
}

TEST(KafkaSettingsTest, ExactlyOnceIsTransactionalAndPlacesKeysAsJavaDoes) {
  KafkaSpec spec = PlainSpec();
  spec.exactly_once = true;
  const Settings settings = AllSettings(spec);
  EXPECT_EQ(settings.at("bootstrap.servers"), "a:1,b:2");
  EXPECT_EQ(settings.at("transactional.id"), "txn");
  EXPECT_EQ(settings.at("transaction.timeout.ms"), "600000");
  EXPECT_EQ(settings.at("partitioner"), "murmur2_random");
  EXPECT_EQ(settings.at("allow.auto.create.topics"), "false");
}

TEST(KafkaSettingsTest, AtLeastOnceNeverGivesUpOnOneRecord) {
  KafkaSpec spec = PlainSpec();
  spec.properties["transaction.timeout.ms"] = "5000";
  const Settings settings = AllSettings(spec);
  EXPECT_EQ(settings.at("enable.idempotence"), "true");
  EXPECT_EQ(settings.at("enable.gapless.guarantee"), "true");
  EXPECT_EQ(settings.at("message.timeout.ms"), "0");
  EXPECT_FALSE(settings.contains("transactional.id") ||
               settings.contains("transaction.timeout.ms"));
}

TEST(KafkaSettingsTest, BatchesFitTheSmallestTopicAndTheQueueFitsTheLargestRecord) {
  KafkaSpec spec = PlainSpec();
  spec.max_message_bytes = 100 << 20;
  spec.properties = {{"batch.size", "9000"}, {"queue.buffering.max.kbytes", "1"}};
  const Settings settings = ProducerSettings(spec, 5000);
  EXPECT_EQ(settings.at("batch.size"), std::to_string(5000 - kRecordOverhead));
  EXPECT_EQ(settings.at("queue.buffering.max.kbytes"), "102401");
}

TEST(KafkaSettingsTest, ProtocolFollowsTlsAndSasl) {
  KafkaSpec spec = PlainSpec();
  EXPECT_EQ(AllSettings(spec).at("security.protocol"), "plaintext");
  spec.sasl = {"PLAIN", "producer", SecretRef{.name = "password"}};
  EXPECT_EQ(AllSettings(spec).at("security.protocol"), "sasl_plaintext");
  EXPECT_EQ(AllSettings(spec).at("sasl.password"), "value of password");
  spec.tls.emplace();
  EXPECT_EQ(AllSettings(spec).at("security.protocol"), "sasl_ssl");
  spec.sasl.reset();
  EXPECT_EQ(AllSettings(spec).at("security.protocol"), "ssl");
  EXPECT_EQ(AllSettings(spec).at("ssl.endpoint.identification.algorithm"), "https");
}

TEST(KafkaSettingsTest, CertificatesAreFilesWhileTheAccessLives) {
  KafkaSpec spec = PlainSpec();
  spec.tls = {SecretRef{.name = "ca"}, SecretRef{.name = "certificate"}, SecretRef{.name = "key"}};
  const Access access(spec, SecretByName);
  for (const std::string name : {"ca", "certificate", "key"}) {
    EXPECT_EQ(ReadFile(access.settings().at("ssl." + name + ".location"), 100, kInternalError),
              "value of " + name);
  }
}

TEST(KafkaSettingsTest, EveryAllowedPropertyTakesEffect) {
  const std::vector<std::string> names = AllowedProperties();
  ASSERT_THAT(names, testing::Contains("linger.ms"));
  for (const std::string& name : names) {
    KafkaSpec spec = PlainSpec();
    spec.exactly_once = true;
    spec.properties[name] = "12345";
    EXPECT_EQ(AllSettings(spec)[name], "12345") << name;
  }
}

TEST(KafkaSettingsTest, LibrdkafkaKnowsEveryName) {
  KafkaSpec spec = PlainSpec();
  spec.sasl = {"PLAIN", "producer", SecretRef()};
  spec.tls = {SecretRef(), SecretRef(), SecretRef()};
  for (const std::string& name : AllowedProperties()) spec.properties[name] = "1";
  const std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)> conf(rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy);
  for (const bool exactly_once : {true, false}) {
    spec.exactly_once = exactly_once;
    for (const auto& [name, value] : AllSettings(spec)) {
      std::array<char, 512> error{};
      EXPECT_NE(
          rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size()),
          RD_KAFKA_CONF_UNKNOWN)
          << name;
    }
  }
}

TEST(KafkaSettingsTest, NamesAPropertyThatShouldBeANumber) {
  KafkaSpec spec = PlainSpec();
  spec.properties["batch.size"] = "1MB";
  EXPECT_THAT(ErrorOf([&] { AllSettings(spec); }),
              testing::StartsWith("InvalidKafkaSetting: the property batch.size"));
}

}  // namespace
}  // namespace vastcdc::kafka
