#include "worker/sink/producer.h"

#include <algorithm>
#include <array>

#include "worker/sink/kafka_errors.h"

namespace vastcdc::kafka {
namespace {

constexpr std::uint64_t kRecordsBetweenPolls = 256;

void OnDelivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* opaque) {
  Client& client = *static_cast<Client*>(opaque);
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    --*static_cast<std::uint64_t*>(message->_private);
    client.NoteProgress();
  } else {
    client.Fail(Error(CauseOf(message->err), "a record for the topic {} was not delivered: {}",
                      rd_kafka_topic_name(message->rkt), rd_kafka_err2str(message->err)));
  }
}

std::size_t SmallestLimit(const KafkaSpec& spec, const TopicLimits& limits) {
  std::size_t smallest = spec.max_message_bytes;
  for (const auto& [topic, limit] : limits) smallest = std::min(smallest, limit);
  return smallest;
}

}  // namespace

Producer::Producer(const KafkaSpec& spec, const SecretReader& secrets, SinkHooks hooks,
                   const std::set<std::string>& topics,
                   const std::function<void(rd_kafka_conf_t*)>& configure)
    : spec_(spec),
      hooks_(std::move(hooks)),
      access_(spec, secrets),
      limits_(TopicAdmin(spec, access_, hooks_).Prepare(topics)),
      client_(RD_KAFKA_PRODUCER, access_, ProducerSettings(spec, SmallestLimit(spec, limits_)),
              hooks_, [&](rd_kafka_conf_t* conf) {
                rd_kafka_conf_set_dr_msg_cb(conf, OnDelivery);
                if (configure) configure(conf);
              }) {
  // Opened now, they are looked up together. One opened later can wait a second for that.
  for (const std::string& topic : topics) HandleOf(topic);
}

Producer::~Producer() {
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_poll(client_.get(), 0);
}

std::size_t Producer::Open(const std::string& topic) {
  if (!limits_.contains(topic)) limits_.merge(TopicAdmin(spec_, access_, hooks_).Prepare({topic}));
  return limits_.at(topic) - kRecordOverhead - spec_.origin.size();
}

void Producer::Send(const Record& record, std::uint64_t& unacknowledged) {
  const Position::Text position = record.position.ToText();
  std::array<rd_kafka_vu_t, 9> fields{};
  std::size_t count = 0;
  const auto add = [&](rd_kafka_vtype_t type) -> auto& {
    fields.at(count).vtype = type;
    return fields.at(count++).u;
  };
  const auto add_bytes = [&](rd_kafka_vtype_t type, std::string_view bytes) {
    // librdkafka only copies them.
    add(type).mem = {const_cast<char*>(bytes.data()), bytes.size()};
  };
  const auto add_header = [&](std::string_view literal, std::string_view value) {
    add(RD_KAFKA_VTYPE_HEADER).header = {literal.data(), value.data(),
                                         static_cast<ssize_t>(value.size())};
  };
  rd_kafka_topic_t*& destination = add(RD_KAFKA_VTYPE_RKT).rkt;
  add(RD_KAFKA_VTYPE_PARTITION).i32 = record.partition.value_or(RD_KAFKA_PARTITION_UA);
  add(RD_KAFKA_VTYPE_MSGFLAGS).i = RD_KAFKA_MSG_F_COPY;
  add(RD_KAFKA_VTYPE_OPAQUE).ptr = &unacknowledged;
  add_bytes(RD_KAFKA_VTYPE_KEY, record.key.value_or(std::string_view()));
  add_bytes(RD_KAFKA_VTYPE_VALUE, record.value);
  add_header(kPositionHeader, {position.data(), position.size()});
  if (record.snapshot) add_header(kSnapshotHeader, "true");
  if (!spec_.origin.empty()) add_header(kOriginHeader, spec_.origin);
  Enqueue(record.topic, unacknowledged, [&](rd_kafka_topic_t* topic) {
    destination = topic;
    const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(
        rd_kafka_produceva(client_.get(), fields.data(), count));
    return rd_kafka_error_code(error.get());
  });
}

void Producer::SendState(const std::optional<std::string>& value, std::uint64_t& unacknowledged) {
  const std::string& key = spec_.transactional_id;
  Enqueue(spec_.state_topic, unacknowledged, [&](rd_kafka_topic_t* topic) {
    return rd_kafka_producev(client_.get(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, 0,
                             RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY,
                             key.data(), key.size(), RD_KAFKA_VTYPE_VALUE,
                             value ? value->data() : nullptr, value ? value->size() : 0,
                             RD_KAFKA_VTYPE_OPAQUE, &unacknowledged, RD_KAFKA_VTYPE_END);
  });
}

void Producer::Hurry() {
  rd_kafka_flush(client_.get(), 100);
  client_.Poll();
}

rd_kafka_topic_t* Producer::HandleOf(std::string_view topic) {
  auto found = handles_.find(topic);
  if (found == handles_.end()) {
    found = handles_.emplace(topic, client_.OpenTopic(std::string(topic))).first;
  }
  return found->second.get();
}

template <typename Produce>
void Producer::Enqueue(std::string_view topic, std::uint64_t& unacknowledged, Produce produce) {
  rd_kafka_topic_t* handle = HandleOf(topic);
  rd_kafka_resp_err_t code = produce(handle);
  while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
    client_.Poll(100ms);
    client_.NoteWaiting("the brokers to take records");
    code = produce(handle);
  }
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    client_.Poll();  // An earlier failure is the better explanation.
    throw Error(CauseOf(code), "cannot send to the topic {}: {}", topic, rd_kafka_err2str(code));
  }
  ++unacknowledged;
  if (++sent_ % kRecordsBetweenPolls == 0) client_.Poll();
}

}  // namespace vastcdc::kafka
