#include "worker/sink/kafka/topic_ends.h"

#include <algorithm>
#include <span>

namespace vastcdc::kafka {
namespace {

constexpr int kEndsTimeoutMs = 3000;

}  // namespace

TopicEnds AskEnds(const Client& client, const std::set<std::string>& topics) {
  const rd_kafka_metadata_t* answer = nullptr;
  if (rd_kafka_metadata(client.get(), /*all_topics=*/1, nullptr, &answer, kEndsTimeoutMs) !=
      RD_KAFKA_RESP_ERR_NO_ERROR) {
    return {};
  }
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  const Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> asked(
      rd_kafka_topic_partition_list_new(0));
  TopicEnds ends;
  for (const std::string& topic : topics) ends[topic];
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (ends.erase(topic.topic) == 0 || topic.err != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    const std::span partitions(topic.partitions, topic.partition_cnt);
    if (std::ranges::any_of(partitions, [](const auto& one) { return one.leader < 0; })) continue;
    for (const auto& partition : partitions) {
      rd_kafka_topic_partition_list_add(asked.get(), topic.topic, partition.id)->offset =
          RD_KAFKA_OFFSET_END;
    }
  }
  if (asked->cnt == 0) return ends;
  rd_kafka_offsets_for_times(client.get(), asked.get(), kEndsTimeoutMs);
  std::set<std::string> unanswered;
  for (const auto& partition : std::span(asked->elems, asked->cnt)) {
    ends[partition.topic][partition.partition] = partition.offset;
    if (partition.offset < 0 || partition.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      unanswered.insert(partition.topic);
    }
  }
  std::erase_if(ends, [&](const auto& entry) { return unanswered.contains(entry.first); });
  return ends;
}

}  // namespace vastcdc::kafka
