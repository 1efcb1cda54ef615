#include "worker/sink/kafka/probes.h"

#include <map>

#include "worker/sink/kafka/kafka_client.h"
#include "worker/sink/kafka/kafka_errors.h"
#include "worker/sink/kafka/topic_admin.h"

namespace vastcdc::kafka {
namespace {

using Answer = std::optional<rd_kafka_resp_err_t>;

void OnProbeAnswered(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* /*opaque*/) {
  *static_cast<Answer*>(message->_private) = message->err;
}

}  // namespace

std::set<std::string> FindUnwritable(const std::set<std::string>& topics, const Access& access,
                                     const WaitContext& wait) {
  std::map<std::string, Answer> answers;
  // The protocol allows acks of -1, 0 and 1 only.
  Client client(RD_KAFKA_PRODUCER, access, {{"acks", "2"}, {"retries", "0"}}, wait,
                [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_dr_msg_cb(conf, OnProbeAnswered); });
  for (const std::string& topic : topics) {
    Answer& answer = answers[topic];
    if (const rd_kafka_resp_err_t code = rd_kafka_producev(
            client.get(), RD_KAFKA_VTYPE_TOPIC, topic.c_str(), RD_KAFKA_VTYPE_PARTITION, 0,
            RD_KAFKA_VTYPE_OPAQUE, &answer, RD_KAFKA_VTYPE_END)) {
      answer = code;
    }
  }
  std::set<std::string> unwritable;
  for (const auto& [topic, answer] : answers) {
    client.Await("the leader of " + topic, [&client, &awaited = answer] {
      if (!awaited) client.Poll(100ms);
      return awaited.has_value();
    });
    if (answer == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
      unwritable.insert(topic);
    } else if (answer != RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS) {
      throw Error(CauseOf(*answer), "a test of writing to {} ended with: {}", topic,
                  rd_kafka_err2str(*answer));
    }
  }
  return unwritable;
}

void ProbeTopics(const TopicOwners& topics, const KafkaSpec& spec, const SecretReader& secrets,
                 const WaitContext& wait) {
  const Access access(spec, secrets);
  TopicAdmin(spec, access, wait).Prepare(topics);
  const std::set<std::string> unwritable = FindUnwritable(NamesOf(topics), access, wait);
  if (unwritable.empty()) return;
  const std::string& topic = *unwritable.begin();
  throw Blame(*topics.at(topic),
              Error(kKafkaPermissionDenied, "the topic {} may not be written to", topic));
}

void ProbeTransactions(const std::string& id, const Access& access, const WaitContext& wait) {
  Client client(RD_KAFKA_PRODUCER, access,
                {{"transactional.id", id},
                 {"transaction.timeout.ms", std::to_string(kEndlessTransactionMs)},
                 {"message.timeout.ms", "60000"},
                 {"socket.timeout.ms", "60000"}},
                wait);
  const auto refuse = [&](const CallResult& error) {
    throw Error(CauseOf(rd_kafka_error_code(error.get())), "for transactional id {}: {}", id,
                rd_kafka_error_string(error.get()));
  };
  try {
    client.AwaitCall("a transaction coordinator", rd_kafka_init_transactions,
                     kTransactionsUnavailable, refuse);
  } catch (const Error& error) {
    if (error.cause() != kTransactionTimeoutRefused) throw;
  }
}

}  // namespace vastcdc::kafka
