#include "worker/sink/kafka/check/setup_script.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "common/spec/names.h"
#include "worker/sink/kafka/check/kafka_commands.h"
#include "worker/sink/kafka/kafka_settings.h"

namespace vastcdc::kafka {
namespace {

// It stands for a *, and passes through the naming of topics unchanged.
constexpr std::string_view kAnyText = "0any0text0";

TopicScope ScopeOf(const Pipeline& pipeline, const TablePattern& tables) {
  const std::string topic = TopicFor(pipeline, tables.Example(kAnyText));
  const std::size_t open_from = topic.find(kAnyText);
  return {topic.substr(0, open_from), open_from != std::string::npos};
}

std::set<TopicScope> ScopesOf(const Pipeline& pipeline, const TopicOwners& side_topics) {
  const TableSelection& selection = pipeline.tables.selection;
  std::set<TopicScope> scopes;
  for (const TablePattern& pattern : selection.include) scopes.insert(ScopeOf(pipeline, pattern));
  // A rule can send a part of what a pattern covers elsewhere.
  for (const TableRule& rule : pipeline.tables.rules) {
    if (!rule.topic.empty() || selection.Selects(rule.match.Example(kAnyText)))
      scopes.insert(ScopeOf(pipeline, rule.match));
  }
  for (const auto& [topic, owner] : side_topics) {
    if (owner == &pipeline) scopes.insert({topic});
  }
  return scopes;
}

// Where the topics begin with the pipeline's name, one prefix saves a request for each later table.
std::set<TopicScope> Widen(const Pipeline& pipeline, std::set<TopicScope> scopes) {
  const TopicScope all = ScopeOf(pipeline, TablePattern::Parse("*.*").value());
  if (Contains(pipeline.kafka.topic, "{pipeline}") && Contains(all.name, pipeline.name)) {
    scopes.insert(all);
  }
  std::set<TopicScope> widest;
  for (const TopicScope& scope : scopes) {
    const auto covers = [&](const TopicScope& other) {
      return other.prefix && scope.name.starts_with(other.name);
    };
    if (std::ranges::none_of(widest, covers)) widest.insert(scope);
  }
  return widest;
}

void AskForTopicsOf(const KafkaSpec& spec, const std::set<TopicScope>& scopes,
                    SetupScript::Request& request) {
  for (const TopicScope& scope : spec.create_topics ? std::set<TopicScope>() : scopes) {
    const std::string name = scope.name + (scope.prefix ? "<TABLE>" : "");
    request.fixes.push_back(CreateTopic(spec, ShapeOf(spec, name, {})));
  }
}

std::string LoginNameOf(const SaslSpec& sasl) {
  if (sasl.kerberos) return sasl.kerberos->principal;
  return sasl.oauth ? "the client " + sasl.oauth->client_id : sasl.user;
}

}  // namespace

SetupScript WriteSetupScript(const Pipeline& pipeline, const TopicOwners& side_topics) {
  const KafkaSpec& spec = pipeline.kafka;
  SetupScript::Request topics{
      "Make the topics. With fewer brokers than replicas, use one replica for each broker and "
      "min.insync.replicas=1."};
  std::set<TopicScope> scopes;
  if (!pipeline.subscription.paused) scopes = ScopesOf(pipeline, side_topics);
  if (spec.exactly_once) scopes.insert({spec.state_topic});
  AskForTopicsOf(spec, scopes, topics);
  for (const Pipeline& subscription : pipeline.subscriptions) {
    std::set<TopicScope> own = ScopesOf(subscription, side_topics);
    AskForTopicsOf(subscription.kafka, own, topics);
    scopes.merge(own);
  }
  SetupScript script{"For the administrator of Kafka at " + Join(spec.brokers, ", ")};
  std::vector<SetupScript::Request>& requests = script.requests;
  requests.push_back({fmt::format(
      "Let the worker reach the address that each broker advertises, {} TLS{}.",
      spec.tls ? "with" : "without",
      spec.sasl
          ? fmt::format(", and log in as {} by {}", LoginNameOf(*spec.sasl), spec.sasl->mechanism)
          : "")});
  if (!topics.fixes.empty()) requests.push_back(std::move(topics));

  SetupScript::Request rights{
      "If the cluster has ACLs, grant these. No consumer group is used. The tables' topics are "
      "read "
      "only to verify and to repair them. Kafka before 2.8 also wants IdempotentWrite on the "
      "cluster."};
  for (const TopicScope& scope : Widen(pipeline, scopes)) {
    rights.fixes.push_back(AllowTopics(spec, scope));
  }
  if (spec.exactly_once) rights.fixes.push_back(AllowTransactions(spec));
  requests.push_back(std::move(rights));

  const int replicas = spec.replication_factor.value_or(kSafeReplicas);
  requests.push_back({fmt::format(
      "{} a replication factor of {}, if there are as many brokers, with min.insync.replicas={} "
      "and no unclean leader elections. They must take messages of {} bytes (max.message.bytes); "
      "if they may not, tell us their limit.",
      spec.create_topics ? "Let us make topics that have" : "Topics that exist should have",
      replicas, InSyncReplicasFor(replicas), spec.max_message_bytes)});
  if (spec.exactly_once) {
    requests.push_back({fmt::format(
        "Allow transactions of {} ms (transaction.max.timeout.ms), and keep "
        "transaction.state.log.replication.factor within the number of brokers. Consumers should "
        "set isolation.level=read_committed.",
        TransactionTimeout(spec).count())});
  }
  requests.push_back(
      {"The names above come from our manifest, with its unquoted table names in lower case. Once "
       "the database admits us, `vastcdc check` shows any topic that they miss."});
  return script;
}

}  // namespace vastcdc::kafka
