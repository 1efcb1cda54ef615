#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "worker/model/record.h"
#include "worker/sink/kafka/kafka_client.h"

namespace vastcdc::kafka {

using Fetched = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

// Partitions of one topic, read into one queue without a consumer group, which would need rights of
// its own. The client must outlive it.
class Fetch {
 public:
  Fetch(Client& client, const std::string& topic);
  Fetch(const Fetch&) = delete;
  Fetch& operator=(const Fetch&) = delete;
  ~Fetch();

  [[nodiscard]] rd_kafka_topic_t* topic() const { return topic_.get(); }
  // With a `queue`, the partition is read into that instead.
  void Start(std::int32_t partition, std::int64_t offset, rd_kafka_queue_t* queue = nullptr);
  // A record or the end of a partition, or null if neither came in time. A failure throws.
  [[nodiscard]] Fetched Next(Duration wait);

 private:
  std::string name_;
  TopicHandle topic_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::set<std::int32_t> started_;
};

[[nodiscard]] inline bool IsPartitionEnd(const rd_kafka_message_t& message) {
  return message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
}

[[nodiscard]] inline std::string_view ViewOf(const void* bytes, std::size_t size) {
  return {static_cast<const char*>(bytes), size};
}

// Empty if it has none. `name` is a literal.
[[nodiscard]] std::string_view HeaderOf(const rd_kafka_message_t& message, std::string_view name);
// Whether a pipeline with that origin wrote it.
[[nodiscard]] bool HasOrigin(const rd_kafka_message_t& message, std::string_view origin);
// It borrows from the arguments.
[[nodiscard]] Record RecordOf(std::string_view topic, const rd_kafka_message_t& message);

[[nodiscard]] Error RefusalOf(const std::string& topic, rd_kafka_resp_err_t code);
[[noreturn]] void RefuseTopic(const std::string& topic, rd_kafka_resp_err_t code);

}  // namespace vastcdc::kafka
