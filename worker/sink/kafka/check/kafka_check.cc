#include "worker/sink/kafka/check/kafka_check.h"

#include <algorithm>

#include "worker/sink/kafka/admin_client.h"
#include "worker/sink/kafka/check/causes.h"
#include "worker/sink/kafka/check/kafka_commands.h"
#include "worker/sink/kafka/probes.h"
#include "worker/sink/kafka/state_topic.h"
#include "worker/sink/kafka/topic_creation.h"

namespace vastcdc::kafka {
namespace {

class KafkaCheck {
 public:
  KafkaCheck(Checklist& list, const KafkaSpec& spec, const SecretReader& secrets,
             const WaitContext& wait)
      : list_(list),
        spec_(spec),
        wait_(wait),
        access_(spec, secrets),
        admin_(access_, wait_),
        cluster_(admin_.Describe()) {}

  void Run(const TopicOwners& topics) {
    list_.Guard("kafka.properties", [&] {
      const Client producer(RD_KAFKA_PRODUCER, access_,
                            ProducerSettings(spec_, spec_.max_message_bytes), wait_);
    });
    // What follows would wait for each of them again.
    if (!CheckBrokers()) return list_.Skip("topics", "not every broker answers");
    TopicOwners existing;
    std::map<std::string, std::vector<TopicShape>> missing;  // By subscription.
    for (const auto& [topic, owner] : topics) {
      if (cluster_.topics.contains(topic)) {
        existing[topic] = owner;
      } else {
        missing[owner->subscription.name].push_back(
            ShapeOf(owner->kafka, topic, {BrokerCount(), broker_settings_}));
      }
    }
    for (const auto& of_one : missing) {
      list_.Guard("topics", [&] {
        CheckMissing(topics.at(of_one.second.front().name)->kafka, of_one.second);
      });
    }
    list_.Guard("topics", [&] { CheckExisting(existing); });
    CheckRequestSize();
    if (spec_.exactly_once) CheckTransactions();
  }

 private:
  bool CheckBrokers() {
    bool all = true;
    for (const auto& [id, address] : cluster_.brokers) {
      const std::string subject = "broker " + address;
      // A client of its own, since one that has given up a wait is of no more use.
      const bool answers = list_.Guard(subject, [this, broker = id] {
        broker_settings_ = AdminClient(access_, wait_).BrokerSettings(broker);
      });
      if (answers) list_.Pass(subject, "answers at the address that it advertises");
      all = all && answers;
    }
    return all;
  }

  void CheckMissing(const KafkaSpec& spec, const std::vector<TopicShape>& topics) {
    if (spec.create_topics) {
      const auto request = std::bind_front(&AdminClient::Rehearse, &admin_);
      for (const NewTopic& topic : AskForTopics(spec, topics, request)) {
        CheckNew(topic);
      }
      return;
    }
    for (const TopicShape& topic : topics) {
      std::vector<Fix> fixes{CreateTopic(spec_, topic)};
      if (MayHaveAcls()) fixes.push_back(AllowTopics(spec_, {topic.name}));
      list_.Fail("topic " + topic.name,
                 {kTopicMissing, fmt::format("there is no topic {} that we may see", topic.name),
                  std::move(fixes)});
    }
  }

  void CheckNew(const NewTopic& topic) {
    const TopicShape& shape = topic.shape;
    const std::string subject = "topic " + shape.name;
    if (!topic.accepted) {
      return list_.Fail(subject, WithAcl(*topic.refusal, AllowTopics(spec_, {shape.name})));
    }
    const std::size_t items_before = list_.items().size();
    const auto limit = shape.settings.contains(kSizeSetting)
                           ? NumberIn(shape.settings, kSizeSetting)
                           : BrokerNumber("message.max.bytes");
    if (topic.refusal && shape.name != spec_.state_topic &&
        limit.value_or(0) < spec_.max_message_bytes) {
      list_.Warn(subject,
                 {kTopicLimitLower,
                  fmt::format("it will have the brokers' message.max.bytes, as they said: {}",
                              topic.refusal->detail())});
    }
    Settings settings = shape.settings;
    settings.merge(Settings(broker_settings_));
    const auto usual = static_cast<int>(BrokerNumber("default.replication.factor").value_or(0));
    CheckDurability(subject, shape.name, shape.replication_factor.value_or(usual), settings);
    if (list_.items().size() > items_before) return;
    list_.Pass(subject, fmt::format("will be made, with {} partition{}", shape.partitions,
                                    shape.partitions == 1 ? "" : "s"));
  }

  void CheckExisting(const TopicOwners& topics) {
    const std::set<std::string> unwritable = FindUnwritable(NamesOf(topics), access_, wait_);
    std::map<std::string, Settings> settings = admin_.TopicSettings(NamesOf(topics));
    for (const auto& [topic, owner] : topics) {
      const std::string subject = "topic " + topic;
      const std::size_t items_before = list_.items().size();
      if (unwritable.contains(topic)) {
        list_.Fail(subject, {kKafkaPermissionDenied,
                             fmt::format("we may not write to the topic {}", topic),
                             {AllowTopics(spec_, {topic})}});
      } else if (topic == spec_.state_topic) {
        CheckStateIsReadable(subject);
      }
      CheckShape(owner->kafka, subject, topic, settings[topic]);
      CheckDurability(subject, topic, cluster_.topics.at(topic).replicas, settings[topic]);
      if (list_.items().size() > items_before) continue;
      list_.Pass(subject, settings[topic].empty()
                              ? "takes our records; without DescribeConfigs its limit is unknown"
                              : "takes our records, up to kafka.maxMessageBytes");
    }
  }

  void CheckShape(const KafkaSpec& spec, const std::string& subject, const std::string& topic,
                  const Settings& settings) {
    if (auto few = FindTooFewPartitions(spec, topic, cluster_.topics.at(topic).partitions)) {
      list_.Fail(subject, Problem::Of(*few, {AddPartitions(spec, topic)}));
    }
    if (auto wrong = FindWrongPolicy(spec_, topic, settings)) {
      list_.Fail(subject,
                 Problem::Of(*wrong, {ConfigureTopic(spec_, topic, "cleanup.policy=compact")}));
    }
    const std::size_t limit = BatchLimit(spec_, settings);
    if (limit == spec_.max_message_bytes || topic == spec_.state_topic) return;
    list_.Warn(
        subject,
        {kTopicLimitLower,
         fmt::format("the topic {} takes {} bytes, less than kafka.maxMessageBytes", topic, limit),
         {ConfigureTopic(spec_, topic,
                         fmt::format("max.message.bytes={}", spec_.max_message_bytes))}});
  }

  // Zero replicas, and a setting that is missing, mean that it is not known.
  void CheckDurability(const std::string& subject, const std::string& topic, int replicas,
                       const Settings& settings) {
    if (replicas > 0 && replicas < std::min(BrokerCount(), kSafeReplicas)) {
      list_.Warn(subject, {kTopicNotDurable,
                           fmt::format("the topic {} has a replication factor of {} on {} brokers",
                                       topic, replicas, BrokerCount())});
    }
    const auto warn_of = [&](const std::string& setting, const std::string& better) {
      list_.Warn(subject, {kTopicNotDurable,
                           fmt::format("with {}={}, the topic {} can lose records with one broker",
                                       setting, settings.at(setting), topic),
                           {ConfigureTopic(spec_, topic, setting + "=" + better)}});
    };
    const int in_sync = InSyncReplicasFor(replicas);
    if (in_sync > 1 && NumberIn(settings, kInSyncSetting) == 1U) {
      warn_of(kInSyncSetting, std::to_string(in_sync));
    }
    const auto unclean = settings.find("unclean.leader.election.enable");
    if (replicas > 1 && unclean != settings.end() && unclean->second == "true") {
      warn_of(unclean->first, "false");
    }
  }

  void CheckRequestSize() {
    const auto most = BrokerNumber("socket.request.max.bytes");
    if (!most || *most > spec_.max_message_bytes) return;
    list_.Warn(
        "message size",
        {kTopicLimitLower,
         fmt::format("the brokers take requests of {} bytes, too few for kafka.maxMessageBytes",
                     *most),
         {{Fix::Place::kBrokerSettings,
           fmt::format("socket.request.max.bytes={}", 2 * spec_.max_message_bytes)}}});
  }

  void CheckStateIsReadable(const std::string& subject) {
    try {
      std::ignore = ReadState(spec_, access_, wait_);
    } catch (const Error& error) {
      list_.Fail(subject, WithAcl(error, AllowTopics(spec_, {spec_.state_topic})));
    }
  }

  void CheckTransactions() {
    if (const auto problem = FindTooFewBrokers()) return list_.Fail("transactions", *problem);
    const auto longest = BrokerNumber("transaction.max.timeout.ms");
    if (longest >= kEndlessTransactionMs) {
      return list_.Skip("transactions", "with no limit on their time, a test would fence a worker");
    }
    try {
      ProbeTransactions(spec_.transactional_id, access_, wait_);
      list_.Pass("transactions", "a coordinator accepts the id " + spec_.transactional_id);
    } catch (const Error& error) {
      list_.Fail("transactions", WithAcl(error, AllowTransactions(spec_)));
    }
    const auto timeout = static_cast<std::size_t>(TransactionTimeout(spec_).count());
    if (!longest) return list_.Skip("transaction timeout", "we may not read the brokers' limit");
    if (timeout <= *longest) return list_.Pass("transaction timeout", "within the brokers' limit");
    list_.Fail(
        "transaction timeout",
        {kTransactionTimeoutRefused,
         fmt::format("ours is {} ms, and the brokers allow {}", timeout, *longest),
         {{Fix::Place::kManifest,
           fmt::format(R"(kafka.properties: {{transaction.timeout.ms: "{}"}})", *longest)}}});
  }

  // Kafka makes its topic of transactions on first use, and not with fewer copies than it is set
  // to.
  [[nodiscard]] std::optional<Problem> FindTooFewBrokers() const {
    const auto copies = BrokerNumber("transaction.state.log.replication.factor");
    const std::size_t brokers = cluster_.brokers.size();
    if (!copies || *copies <= brokers || cluster_.topics.contains("__transaction_state")) {
      return std::nullopt;
    }
    return Problem{kTransactionsUnavailable,
                   fmt::format("transactions need {} brokers, and there are {}", *copies, brokers),
                   {{Fix::Place::kBrokerSettings,
                     fmt::format("transaction.state.log.replication.factor={}", brokers)},
                    {Fix::Place::kBrokerSettings, "transaction.state.log.min.isr=1"}}};
  }

  [[nodiscard]] std::optional<std::size_t> BrokerNumber(const std::string& name) const {
    return NumberIn(broker_settings_, name);
  }

  [[nodiscard]] int BrokerCount() const { return static_cast<int>(cluster_.brokers.size()); }

  [[nodiscard]] bool MayHaveAcls() const {
    const auto authorizer = broker_settings_.find("authorizer.class.name");
    return broker_settings_.empty() ||
           (authorizer != broker_settings_.end() && !authorizer->second.empty());
  }

  static Problem WithAcl(const Error& error, const Fix& acl) {
    if (error.cause() != kKafkaPermissionDenied) return Problem::Of(error);
    return Problem::Of(error, {acl});
  }

  Checklist& list_;
  const KafkaSpec& spec_;
  const WaitContext& wait_;
  const Access access_;
  AdminClient admin_;
  const ClusterFacts cluster_;
  Settings broker_settings_;  // Empty if we may not read them.
};

// Apart from the brokers, so that a failure is put down to the right server.
bool CheckLogin(Checklist& list, const KafkaSpec& spec, const SecretReader& secrets,
                const WaitContext& wait) {
  return list.Guard("kafka.sasl", [&] {
    const auto login = spec.sasl ? MakeLogin(*spec.sasl, secrets) : nullptr;
    if (!login) return;
    login->Start(wait);
    list.Pass("kafka.sasl", "got " + login->Describe());
  });
}

}  // namespace

void CheckKafka(Checklist& list, const Pipeline& pipeline, const SecretReader& secrets,
                TopicOwners topics, const WaitContext& wait) {
  const KafkaSpec& spec = pipeline.kafka;
  if (spec.exactly_once) topics[spec.state_topic] = &pipeline;
  if (!CheckLogin(list, spec, secrets, wait)) return list.Skip("brokers", "there is no login");
  if (!list.Guard("brokers", [&] { KafkaCheck(list, spec, secrets, wait).Run(topics); })) {
    list.Skip("topics", "no broker answers");
  }
}

}  // namespace vastcdc::kafka
