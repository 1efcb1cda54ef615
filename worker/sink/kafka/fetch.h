#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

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
  void Start(std::int32_t partition, std::int64_t offset);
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

[[noreturn]] void RefuseTopic(const std::string& topic, rd_kafka_resp_err_t code);

}  // namespace vastcdc::kafka
