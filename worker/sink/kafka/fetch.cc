#include "worker/sink/kafka/fetch.h"

#include "worker/sink/kafka/kafka_errors.h"

namespace vastcdc::kafka {

Fetch::Fetch(Client& client, const std::string& topic)
    : name_(topic), topic_(client.OpenTopic(topic)), queue_(rd_kafka_queue_new(client.get())) {}

Fetch::~Fetch() {
  for (const std::int32_t partition : started_) rd_kafka_consume_stop(topic_.get(), partition);
}

void Fetch::Start(std::int32_t partition, std::int64_t offset, rd_kafka_queue_t* queue) {
  if (queue == nullptr) queue = queue_.get();
  if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue) != 0) {
    RefuseTopic(name_, rd_kafka_last_error());
  }
  started_.insert(partition);
}

Fetched Fetch::Next(Duration wait) {
  Fetched message(rd_kafka_consume_queue(queue_.get(), static_cast<int>(wait.count())));
  if (message && message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !IsPartitionEnd(*message)) {
    RefuseTopic(name_, message->err);
  }
  return message;
}

std::string_view HeaderOf(const rd_kafka_message_t& message, std::string_view name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
    rd_kafka_header_get_last(headers, name.data(), &value, &size);
  }
  return ViewOf(value, size);
}

bool HasOrigin(const rd_kafka_message_t& message, std::string_view origin) {
  return Position::Parse(HeaderOf(message, kPositionHeader)) &&
         HeaderOf(message, kOriginHeader) == origin;
}

Record RecordOf(std::string_view topic, const rd_kafka_message_t& message) {
  return {.topic = topic,
          .key = message.key == nullptr ? std::nullopt
                                        : std::optional(ViewOf(message.key, message.key_len)),
          .value = ViewOf(message.payload, message.len),
          .partition = message.partition,
          .position = Position::Parse(HeaderOf(message, kPositionHeader)).value_or(Position()),
          .snapshot = !HeaderOf(message, kSnapshotHeader).empty(),
          .tombstone = message.payload == nullptr,
          .former_table = HeaderOf(message, kFormerTableHeader)};
}

void RefuseTopic(const std::string& topic, rd_kafka_resp_err_t code) {
  throw RefusalOf(topic, code);
}

Error RefusalOf(const std::string& topic, rd_kafka_resp_err_t code) {
  return {CauseOf(code), "cannot read the topic {}, which needs Read and Describe on it: {}", topic,
          rd_kafka_err2str(code)};
}

}  // namespace vastcdc::kafka
