#include "worker/sink/kafka/check/kafka_commands.h"

#include <algorithm>
#include <vector>

#include "common/base/text.h"

namespace vastcdc::kafka {
namespace {

using Words = std::vector<std::string>;

std::string ShellWord(const std::string& word) {
  const auto plain = [](char c) { return IsAlphanumeric(c) || Contains("-_.,:=/@", {&c, 1}); };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

Fix Command(const char* tool, const KafkaSpec& spec, const Words& arguments) {
  std::string text = fmt::format("{} --bootstrap-server {}", tool, ShellWord(spec.brokers.front()));
  for (const std::string& word : arguments) text += " " + ShellWord(word);
  return {Fix::Place::kKafkaTools, text};
}

std::string Principal(const KafkaSpec& spec) {
  if (spec.sasl && spec.sasl->oauth) return "User:<SUBJECT OF THE TOKEN>";
  if (spec.sasl && spec.sasl->kerberos) {
    // As the brokers' default rule shortens it.
    const std::string& principal = spec.sasl->kerberos->principal;
    return "User:" + principal.substr(0, principal.find_first_of("/@"));
  }
  if (spec.sasl) return "User:" + spec.sasl->user;
  return spec.tls && spec.tls->cert ? "User:<SUBJECT OF THE CERTIFICATE>" : "User:ANONYMOUS";
}

Fix Allow(const KafkaSpec& spec, const Words& operations, const Words& resource) {
  Words words{"--add", "--allow-principal", Principal(spec)};
  for (const std::string& operation : operations)
    words.insert(words.end(), {"--operation", operation});
  words.insert(words.end(), resource.begin(), resource.end());
  return Command("kafka-acls.sh", spec, words);
}

}  // namespace

Fix CreateTopic(const KafkaSpec& spec, const TopicShape& shape) {
  Words words{"--create", "--if-not-exists", "--topic",
              shape.name, "--partitions",    std::to_string(shape.partitions)};
  if (shape.replication_factor) {
    words.insert(words.end(), {"--replication-factor", std::to_string(*shape.replication_factor)});
  }
  for (const auto& [name, value] : shape.settings) {
    words.insert(words.end(), {"--config", fmt::format("{}={}", name, value)});
  }
  return Command("kafka-topics.sh", spec, words);
}

Fix AddPartitions(const KafkaSpec& spec, const std::string& topic) {
  // Here the tool takes a regular expression, and partitions cannot be taken away again.
  return Command("kafka-topics.sh", spec,
                 {"--alter", "--topic", R"(\Q)" + topic + R"(\E)", "--partitions",
                  std::to_string(ShapeOf(spec, topic, {}).partitions)});
}

Fix ConfigureTopic(const KafkaSpec& spec, const std::string& topic, const std::string& setting) {
  return Command(
      "kafka-configs.sh", spec,
      {"--alter", "--entity-type", "topics", "--entity-name", topic, "--add-config", setting});
}

Fix AllowTopics(const KafkaSpec& spec, const TopicScope& topics) {
  Words operations{"Write", "DescribeConfigs"};
  if (topics != TopicScope{spec.dead_letter_topic}) operations.emplace_back("Read");
  if (spec.create_topics) operations.emplace_back("Create");
  if (!topics.prefix) return Allow(spec, operations, {"--topic", topics.name});
  if (topics.name.empty()) return Allow(spec, operations, {"--topic", "*"});
  return Allow(spec, operations, {"--topic", topics.name, "--resource-pattern-type", "prefixed"});
}

Fix AllowTransactions(const KafkaSpec& spec) {
  return Allow(spec, {"Write"}, {"--transactional-id", spec.transactional_id});
}

}  // namespace vastcdc::kafka
