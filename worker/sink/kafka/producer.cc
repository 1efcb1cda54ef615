#include "worker/sink/kafka/producer.h"

#include <algorithm>
#include <array>

#include "worker/sink/kafka/kafka_errors.h"

namespace vastcdc::kafka {
namespace {

constexpr std::uint64_t kRecordsBetweenPolls = 256;

// A header as arguments of rd_kafka_producev. An empty one ends the arguments.
struct Header {
  Header() = default;
  Header(std::string_view literal, std::string_view text)
      : type(RD_KAFKA_VTYPE_HEADER),
        name(literal.data()),
        value(text.data()),
        size(std::ssize(text)) {}

  rd_kafka_vtype_t type = RD_KAFKA_VTYPE_END;
  const char* name = nullptr;
  const char* value = nullptr;
  ssize_t size = 0;
};

void OnDelivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* opaque) {
  Client& client = *static_cast<Client*>(opaque);
  // librdkafka reports a refused batch as delivered, without offsets, if a later one was accepted.
  // But a broker that does not know the producer yet accepts any sequence number.
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset >= 0) {
    --*static_cast<std::uint64_t*>(message->_private);
    client.NoteProgress();
    if (client.on_delivered) client.on_delivered(*message);
  } else {
    const char* topic = rd_kafka_topic_name(message->rkt);
    const char* why = message->err == RD_KAFKA_RESP_ERR_NO_ERROR
                          ? "the broker has acknowledged only later ones"
                          : rd_kafka_err2str(message->err);
    const Error error(CauseOf(message->err), "a record for the topic {} was not delivered: {}",
                      topic, why);
    client.Fail(client.blame(topic, error));
  }
}

std::size_t SmallestLimit(const KafkaSpec& spec, const TopicLimits& limits) {
  std::size_t smallest = spec.max_message_bytes;
  for (const auto& [topic, limit] : limits) smallest = std::min(smallest, limit);
  return smallest;
}

}  // namespace

Producer::Producer(const KafkaSpec& spec, const SecretReader& secrets, WaitContext wait,
                   const TopicOwners& topics,
                   const std::function<void(rd_kafka_conf_t*)>& configure)
    : spec_(spec),
      wait_(std::move(wait)),
      access_(spec, secrets),
      limits_(TopicAdmin(spec, access_, wait_).Prepare(topics)),
      batch_limit_(SmallestLimit(spec, limits_)),
      client_(RD_KAFKA_PRODUCER, access_, ProducerSettings(spec, batch_limit_), wait_,
              [&](rd_kafka_conf_t* conf) {
                rd_kafka_conf_set_dr_msg_cb(conf, OnDelivery);
                if (configure) configure(conf);
              }) {
  // Opened now, they are looked up together. One opened later can wait a second for that.
  for (const auto& [topic, owner] : topics)
    topics_.emplace(topic, OpenTopic{client_.OpenTopic(topic), owner});
  client_.blame = std::bind_front(&Producer::BlameOwner, this);
}

Producer::~Producer() {
  client_.on_delivered = nullptr;
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_poll(client_.get(), 0);
}

std::size_t Producer::Open(const std::string& topic, const Pipeline& owner) {
  if (!topics_.contains(topic)) {
    limits_.merge(TopicAdmin(spec_, access_, wait_).Prepare({{topic, &owner}}));
    topics_.emplace(topic, OpenTopic{client_.OpenTopic(topic), &owner});
  }
  if (limits_.at(topic) < batch_limit_) queued_bytes_.emplace(topic, 0);
  return limits_.at(topic) - kRecordOverhead - owner.kafka.origin.size();
}

void Producer::Send(const Record& record, std::uint64_t& unacknowledged) {
  OpenTopic& destination = TopicNamed(record.topic);
  const std::string& origin = destination.owner->kafka.origin;
  if (!queued_bytes_.empty()) KeepBatchWithinLimit(record, origin.size());
  const Position::Text position = record.position.ToText();
  const std::string_view key = record.key.value_or(std::string_view());
  std::array<Header, 5> headers{Header(kPositionHeader, {position.data(), position.size()})};
  std::size_t count = 1;
  if (record.snapshot) headers.at(count++) = Header(kSnapshotHeader, "true");
  if (!origin.empty()) headers.at(count++) = Header(kOriginHeader, origin);
  if (!record.former_table.empty()) {
    headers.at(count++) = Header(kFormerTableHeader, record.former_table);
  }
  if (!record.header.name.empty()) {
    headers.at(count) = Header(record.header.name, record.header.value);
  }
  const std::string_view value = record.tombstone ? std::string_view() : record.value;
  // Not rd_kafka_produceva, which before 2.12 frees the headers twice if the topic has gone.
  Enqueue(destination, unacknowledged, [&](rd_kafka_topic_t* topic) {
    const auto& [a, b, c, d, e] = headers;
    return rd_kafka_producev(
        client_.get(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION,
        record.partition.value_or(RD_KAFKA_PARTITION_UA), RD_KAFKA_VTYPE_MSGFLAGS,
        RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_VALUE,
        value.data(), value.size(), RD_KAFKA_VTYPE_OPAQUE, &unacknowledged, a.type, a.name, a.value,
        a.size, b.type, b.name, b.value, b.size, c.type, c.name, c.value, c.size, d.type, d.name,
        d.value, d.size, e.type, e.name, e.value, e.size, RD_KAFKA_VTYPE_END);
  });
}

void Producer::SendState(const std::string& key, const std::optional<std::string>& value,
                         std::uint64_t& unacknowledged) {
  Enqueue(TopicNamed(spec_.state_topic), unacknowledged, [&](rd_kafka_topic_t* topic) {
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

std::size_t Producer::TakeTopicsWritten() {
  counted_until_ = sent_;
  return std::exchange(topics_written_, 0);
}

void Producer::Listen(AckListener listener) {
  listener_ = std::move(listener);
  client_.on_delivered = [this](const rd_kafka_message_t& message) {
    if (message.rkt != run_topic_ || message.partition != run_.partition ||
        message.offset != run_.end) {
      ReportAcknowledged();
      run_topic_ = message.rkt;
      run_ = {rd_kafka_topic_name(message.rkt), message.partition, message.offset};
    }
    run_.end = message.offset + 1;
  };
}

void Producer::ReportAcknowledged() {
  if (std::exchange(run_topic_, nullptr) != nullptr && run_.topic != spec_.state_topic) {
    listener_(run_);
  }
}

Error Producer::BlameOwner(std::string_view topic, const Error& error) const {
  const auto found = topics_.find(topic);
  return found == topics_.end() ? error : Blame(*found->second.owner, error);
}

Producer::OpenTopic& Producer::TopicNamed(std::string_view topic) {
  const auto found = topics_.find(topic);
  if (found == topics_.end())
    throw Error(kInternalError, "the topic {} has not been opened", topic);
  return found->second;
}

// librdkafka has one batch size for all topics, fixed at its start. What has never waited together
// cannot end up in one batch.
void Producer::KeepBatchWithinLimit(const Record& record, std::size_t origin_bytes) {
  const auto found = queued_bytes_.find(record.topic);
  if (found == queued_bytes_.end()) return;
  auto& [topic, queued] = *found;
  const std::size_t size = record.size() + kRecordOverhead + origin_bytes;
  if (queued + size > limits_.at(topic)) {
    client_.Await("the brokers to acknowledge records", [&] {
      Hurry();
      return rd_kafka_outq_len(client_.get()) == 0;
    });
    for (auto& entry : queued_bytes_) entry.second = 0;
  }
  queued += size;
}

template <typename Produce>
void Producer::Enqueue(OpenTopic& topic, std::uint64_t& unacknowledged, Produce produce) {
  rd_kafka_topic_t* handle = topic.handle.get();
  rd_kafka_resp_err_t code = produce(handle);
  while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
    client_.Poll(100ms);
    client_.NoteWaiting("the brokers to take records");
    code = produce(handle);
  }
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    client_.Poll();  // An earlier failure is the better explanation.
    throw Blame(*topic.owner, Error(CauseOf(code), "cannot send to the topic {}: {}",
                                    rd_kafka_topic_name(handle), rd_kafka_err2str(code)));
  }
  ++unacknowledged;
  if (std::exchange(topic.last_sent, ++sent_) <= counted_until_) ++topics_written_;
  if (sent_ % kRecordsBetweenPolls == 0) client_.Poll();
}

}  // namespace vastcdc::kafka
