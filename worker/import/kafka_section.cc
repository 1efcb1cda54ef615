#include "worker/import/kafka_section.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "common/base/text.h"
#include "common/spec/canal_rules.h"

namespace vastcdc::import {
namespace {

constexpr int kLeastMessageBytes = 1024;
constexpr int kMostMessageBytes = 500'000'000;

class KafkaImporter {
 public:
  explicit KafkaImporter(Settings& settings) : settings_(settings) {}

  Fields Import(const std::string& name) {
    const std::string mode = settings_.Text("canal.serverMode").value_or("kafka");
    if (LowerAscii(mode) != "kafka") {
      settings_.Note("canal.serverMode",
                     "is not kafka. Its consumers will have to read from Kafka");
    }
    AddBrokers();
    AddSecurity(name);
    AddProducer();
    AddTopics();
    AddPartitions();
    AddMessages();
    kafka_["canal"] = canal_;
    return kafka_;
  }

 private:
  // A setting of Kafka's producer. Canal prefers its name of 1.1.4 and before.
  std::string ProducerKey(const std::string& name, const std::string& old_name = "") {
    const std::string key = "kafka." + name;
    const std::string old_key = "canal.mq." + (old_name.empty() ? "properties." + name : old_name);
    return settings_.Text(old_key) ? old_key : key;
  }

  void AddBrokers() {
    static const RE2 listener_name("^\\w+://");
    const std::string key = ProducerKey("bootstrap.servers", "servers");
    is_old_ = key == "canal.mq.servers";
    const std::string list = settings_.Text(key).value_or("");
    std::vector<std::string> brokers;
    for (const std::string_view item : Split(list, ',')) {
      if (Trim(item).empty()) continue;
      RE2::Replace(&brokers.emplace_back(Trim(item)), listener_name, "");
    }
    if (brokers.empty()) {
      settings_.Note(key, "is not set, or canal.properties was not named");
      brokers.emplace_back("REPLACE_ME:9092");
    }
    kafka_["brokers"] = brokers;
  }

  void AddSecurity(const std::string& name) {
    for (const char* key : {"kafka.kerberos.enable", "canal.mq.kafka.kerberos.enable"}) {
      // Canal then uses SASL_PLAINTEXT, whatever the protocol is set to.
      if (settings_.Flag(key, false)) return AddKerberos(key, name);
    }
    const std::string protocol_key = ProducerKey("security.protocol");
    const std::string protocol = LowerAscii(settings_.Text(protocol_key).value_or(""));
    if (protocol.ends_with("ssl")) {
      kafka_["tls"] = Fields::object();
      settings_.Note(protocol_key, "needs Java's key stores as PEM, in kafka.tls, if it had any");
    }
    if (!protocol.starts_with("sasl")) return;
    const std::string key = ProducerKey("sasl.mechanism");
    const std::string mechanism = settings_.Text(key).value_or("GSSAPI");
    if (mechanism == "GSSAPI") return AddKerberos(protocol_key, name);
    if (mechanism == "OAUTHBEARER") return AddOauth(key, name);
    if (mechanism != "PLAIN" && mechanism != "SCRAM-SHA-256" && mechanism != "SCRAM-SHA-512") {
      return settings_.Note(key, "is not a mechanism that kafka.sasl has");
    }
    // The user stands in one text with the password, and that is never read.
    kafka_["sasl"] = {{"mechanism", mechanism}, {"user", "REPLACE_ME"}};
    kafka_["sasl"]["password"] = KafkaSecret(name, "password");
  }

  void AddKerberos(const std::string& key, const std::string& name) {
    const auto service = settings_.Text(ProducerKey("sasl.kerberos.service.name"));
    kafka_["sasl"] = {{"mechanism", "GSSAPI"},
                      {"kerberos",
                       {{"principal", "REPLACE_ME"},
                        {"serviceName", service.value_or("kafka")},
                        {"keytab", KafkaSecret(name, "keytab")},
                        {"config", KafkaSecret(name, "krb5.conf")}}}};
    settings_.Note(key, "needs the JAAS file's principal and keytab, in kafka.sasl.kerberos");
  }

  void AddOauth(const std::string& key, const std::string& name) {
    const auto url = settings_.Text(ProducerKey("sasl.oauthbearer.token.endpoint.url"));
    kafka_["sasl"] = {{"mechanism", "OAUTHBEARER"},
                      {"oauth",
                       {{"tokenUrl", url.value_or("https://REPLACE_ME")},
                        {"clientId", "REPLACE_ME"},
                        {"clientSecret", KafkaSecret(name, "client-secret")}}}};
    settings_.Note(key, "needs the client's id, secret and scope, in kafka.sasl.oauth");
  }

  static Fields KafkaSecret(const std::string& name, const char* key) {
    return {{"secretKeyRef", {{"name", name + "-kafka"}, {"key", key}}}};
  }

  void AddProducer() {
    const std::string codec = ProducerKey("compression.type", "compressionType");
    kafka_["compression"] = LowerAscii(settings_.Text(codec).value_or("none"));
    const std::string key = ProducerKey("max.request.size", "maxRequestSize");
    if (const auto size = settings_.Number(key, 1, std::numeric_limits<int>::max())) {
      kafka_["maxMessageBytes"] = std::clamp(*size, kLeastMessageBytes, kMostMessageBytes);
    }
  }

  void AddTopics() {
    const std::string key = "canal.mq.topic";
    const std::optional<std::string> topic = settings_.Text(key);
    const bool dynamic = AddRules<CanalTopicRule>("dynamicTopic");
    if (topic && IsLegalTopic(*topic)) {
      kafka_["topic"] = *topic;
    } else {
      settings_.Note(key, topic ? "is not a legal name of a topic"
                                : "is not set, or instance.properties was not named");
      if (topic || !dynamic) kafka_["topic"] = "REPLACE_ME";
    }
    if (dynamic && is_old_) {
      settings_.Note("canal.mq.dynamicTopic",
                     "may be that of Canal 1.1.4. If so, set kafka.canal.keepTopicDots, and mind "
                     "that a table now goes only to the first rule that matches it");
    }
  }

  void AddPartitions() {
    const int partition =
        settings_.Number("canal.mq.partition", 0, kMostPartitions - 1).value_or(0);
    const int count = settings_.Number("canal.mq.partitionsNum", 1, kMostPartitions).value_or(1);
    const bool database_hash = settings_.Flag("canal.mq.database.hash", true);
    if (!AddRules<CanalHashRule>("partitionHash")) {
      // Canal, too, sends to partition 0 what none of its rules matches.
      const bool had_rules = settings_.Text("canal.mq.partitionHash").has_value();
      canal_["partition"] = had_rules ? 0 : partition;
      if (settings_.Text("canal.mq.dynamicTopicPartitionNum") || count > 1) {
        settings_.Note("canal.mq.partitionHash", "has no rule, so one partition gets all records");
      }
      kafka_["partitions"] = std::max(count, partition + 1);
      return;
    }
    kafka_["partitions"] = count;
    canal_["partitionsNum"] = count;
    AddRules<CanalCountRule>("dynamicTopicPartitionNum");
    if (!database_hash) canal_["databaseHash"] = false;
  }

  void AddMessages() {
    canal_["nullKey"] = true;
    if (!settings_.Flag("canal.mq.flatMessage", true)) canal_["flatMessage"] = false;
    if (settings_.Flag("canal.instance.filter.query.ddl", false)) {
      canal_["truncate"] = false;
    } else {
      canal_["ddl"] = true;
    }
  }

  // False if no rule is left.
  template <typename Rule>
  bool AddRules(const std::string& option) {
    const std::string key = "canal.mq." + option;
    std::vector<std::string> kept;
    for (const std::string& rule : SplitCanalRules(settings_.Text(key).value_or(""))) {
      try {
        std::ignore = Rule::Parse(rule);
        kept.push_back(rule);
      } catch (const BadCanalRule& fault) {
        settings_.Note(
            key, fmt::format("has {}, which {}. It is left out", Quote(rule, '\''), fault.what()));
      }
    }
    if (!kept.empty()) canal_[option] = Join(kept, ",");
    return !kept.empty();
  }

  Settings& settings_;
  bool is_old_ = false;
  Fields kafka_;
  Fields canal_;
};

}  // namespace

Fields KafkaSection(Settings& settings, const std::string& name) {
  return KafkaImporter(settings).Import(name);
}

}  // namespace vastcdc::import
