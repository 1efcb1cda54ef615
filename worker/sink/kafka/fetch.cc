#include "worker/sink/kafka/fetch.h"

#include "worker/sink/kafka/kafka_errors.h"

namespace vastcdc::kafka {

Fetch::Fetch(Client& client, const std::string& topic)
    : name_(topic), topic_(client.OpenTopic(topic)), queue_(rd_kafka_queue_new(client.get())) {}

Fetch::~Fetch() {
  for (const std::int32_t partition : started_) rd_kafka_consume_stop(topic_.get(), partition);
}

void Fetch::Start(std::int32_t partition, std::int64_t offset) {
  if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue_.get()) != 0) {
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

void RefuseTopic(const std::string& topic, rd_kafka_resp_err_t code) {
  throw Error(CauseOf(code), "cannot read the topic {}, which needs Read and Describe on it: {}",
              topic, rd_kafka_err2str(code));
}

}  // namespace vastcdc::kafka
