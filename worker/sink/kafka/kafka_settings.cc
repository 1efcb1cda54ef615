#include "worker/sink/kafka/kafka_settings.h"

#include <librdkafka/rdkafka.h>

#include <algorithm>

#include "common/base/text.h"
#include "worker/sink/causes.h"
#include "worker/sink/kafka/login/login.h"

namespace vastcdc::kafka {
namespace {

constexpr const char* kTransactionTimeoutKey = "transaction.timeout.ms";

// The user's properties that concern every client; the rest are the producer's.
bool IsConnectionProperty(std::string_view name) {
  return name.starts_with("broker.") || name.starts_with("client.") ||
         name.starts_with("connections.") || name.starts_with("reconnect.") ||
         name.starts_with("socket.") || name.starts_with("ssl.");
}

std::uint32_t NumberProperty(const KafkaSpec& spec, const std::string& name, std::uint32_t usual) {
  const auto found = spec.properties.find(name);
  if (found == spec.properties.end()) return usual;
  if (const auto number = ParseInteger<std::uint32_t>(found->second)) return *number;
  throw Error(kInvalidKafkaSetting, "the property {} is not a whole number", name);
}

}  // namespace

std::optional<std::size_t> NumberIn(const Settings& settings, const std::string& name) {
  const auto found = settings.find(name);
  return found == settings.end() ? std::nullopt : ParseInteger<std::size_t>(found->second);
}

Access::Access(const KafkaSpec& spec, const SecretReader& secrets)
    : settings_{{"bootstrap.servers", Join(spec.brokers, ",")},
                {"client.id", "vastcdc"},
                {"allow.auto.create.topics", "false"},
                {"socket.keepalive.enable", "true"},
                {"socket.nagle.disable", "true"},
                {"reconnect.backoff.max.ms", "2000"},
                {"ssl.endpoint.identification.algorithm", "https"}} {
  settings_["security.protocol"] =
      fmt::format("{}{}", spec.sasl ? "sasl_" : "", spec.tls ? "ssl" : "plaintext");
  if (spec.tls) {
    // As files: given inline, older versions leave out a certificate's chain.
    for (const auto& [name, ref] : {std::pair{"ssl.ca.location", spec.tls->ca},
                                    std::pair{"ssl.certificate.location", spec.tls->cert},
                                    std::pair{"ssl.key.location", spec.tls->key}}) {
      if (ref) settings_[name] = files_.emplace_back(ReadSecret(secrets, ref)).path();
    }
  }
  if (spec.sasl) {
    settings_["sasl.mechanism"] = spec.sasl->mechanism;
    if (spec.sasl->kerberos) {
      settings_["sasl.kerberos.service.name"] = spec.sasl->kerberos->service_name;
      settings_["sasl.kerberos.min.time.before.relogin"] = "0";  // Never run kinit.
    } else if (!spec.sasl->oauth) {
      settings_["sasl.username"] = spec.sasl->user;
      settings_["sasl.password"] = ReadSecret(secrets, spec.sasl->password);
    }
    login_ = MakeLogin(*spec.sasl, secrets);
    if (spec.brokers.empty()) login_.reset();  // Its secrets were only to be checked.
  }
  for (const auto& [name, value] : spec.properties) {
    if (IsConnectionProperty(name)) settings_[name] = value;
  }
}

Settings ProducerSettings(const KafkaSpec& spec, std::size_t smallest_limit) {
  Settings settings{{"enable.idempotence", "true"},
                    {"partitioner", "murmur2_random"},
                    {"compression.type", spec.compression},
                    {"message.max.bytes", std::to_string(spec.max_message_bytes)},
                    {"queue.buffering.max.messages", "50000"},
                    // A commit sends what lingers, so there a long wait only fills the batches.
                    {"linger.ms", spec.exactly_once ? "20" : "2"}};
  for (const auto& [name, value] : spec.properties) {
    if (!IsConnectionProperty(name) && name != kTransactionTimeoutKey) settings[name] = value;
  }
  settings["batch.size"] = std::to_string(std::min<std::size_t>(
      NumberProperty(spec, "batch.size", 1'000'000), smallest_limit - kRecordOverhead));
  // A record that is larger than the queue would wait for room for ever.
  settings["queue.buffering.max.kbytes"] = std::to_string(std::max<std::size_t>(
      NumberProperty(spec, "queue.buffering.max.kbytes", 8192), spec.max_message_bytes / 1024 + 1));
  if (spec.exactly_once) {
    settings["transactional.id"] = spec.transactional_id;
    settings[kTransactionTimeoutKey] = std::to_string(TransactionTimeout(spec).count());
  } else {
    // No record may fail while later ones of its partition succeed.
    settings["message.timeout.ms"] = "0";
    settings["enable.gapless.guarantee"] = "true";
  }
  return settings;
}

Settings ConsumerSettings() {
  Settings settings{{"isolation.level", "read_committed"},
                    {"enable.partition.eof", "true"},
                    {"enable.auto.commit", "false"},
                    {"auto.commit.enable", "false"},
                    {"auto.offset.reset", "earliest"},
                    {"fetch.wait.max.ms", "10"},
                    {"fetch.error.backoff.ms", "50"},
                    // A fetch is unpacked whole, and can be twenty times its size.
                    {"fetch.max.bytes", "1000000"},
                    // One batch comes whole, and may be as large as any maxMessageBytes.
                    {"receive.message.max.bytes", "1000000000"},
                    {"queued.max.messages.kbytes", "8192"}};
  if (rd_kafka_version() >= 0x020200ff) settings["fetch.queue.backoff.ms"] = "5";
  return settings;
}

Duration TransactionTimeout(const KafkaSpec& spec) {
  return Duration(NumberProperty(spec, kTransactionTimeoutKey, 600'000));
}

}  // namespace vastcdc::kafka
