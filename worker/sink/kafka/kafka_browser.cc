#include "worker/sink/kafka/kafka_browser.h"

#include <span>
#include <thread>

#include "worker/sink/kafka/admin_client.h"
#include "worker/sink/kafka/fetch.h"

namespace vastcdc::kafka {
namespace {

constexpr int kOffsetsTimeoutMs = 5000;
constexpr Duration kBrowseWait = 20ms;
constexpr std::string_view kOldKeyHeader = "__debezium.oldkey";

// Partitions of any topics, read into one queue, whose limit therefore holds for all together.
class JointFetch {
 public:
  explicit JointFetch(Client& client) : client_(client), queue_(rd_kafka_queue_new(client.get())) {}

  void Start(const TopicPartition& at, std::int64_t offset) {
    fetches_.try_emplace(at.topic, client_, at.topic)
        .first->second.Start(at.partition, offset, queue_.get());
  }

  // A record, the end of a partition or a failure. Null if none came in time.
  [[nodiscard]] Fetched Next(Duration wait) {
    return Fetched(rd_kafka_consume_queue(queue_.get(), static_cast<int>(wait.count())));
  }

 private:
  Client& client_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::map<std::string, Fetch> fetches_;
};

std::string TopicNameOf(const rd_kafka_message_t& message) {
  return message.rkt == nullptr ? "" : rd_kafka_topic_name(message.rkt);
}

void HandOver(const rd_kafka_message_t& message, const TopicBrowser::Handlers& handlers) {
  if (IsPartitionEnd(message)) return;
  const std::string topic = TopicNameOf(message);
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return handlers.refuse(topic, RefusalOf(topic, message.err));
  }
  BrowsedRecord browsed{
      .record = RecordOf(topic, message),
      .offset = message.offset,
      .sent_at = WallTime(Duration(rd_kafka_message_timestamp(&message, nullptr))),
      .has_position = Position::Parse(HeaderOf(message, kPositionHeader)).has_value(),
      .origin = HeaderOf(message, kOriginHeader)};
  browsed.record.header = {kOldKeyHeader, HeaderOf(message, kOldKeyHeader)};
  handlers.take(browsed);
}

class KafkaBrowser final : public TopicBrowser {
 public:
  KafkaBrowser(const KafkaSpec& spec, const SecretReader& secrets, WaitContext wait)
      : access_(spec, secrets), wait_(std::move(wait)) {}

  std::map<std::string, int> ListTopics() override {
    std::map<std::string, int> topics;
    for (const auto& [name, facts] : admin_.Describe().topics) topics[name] = facts.partitions;
    return topics;
  }

  PartitionRanges RangesOf(const std::set<TopicPartition>& partitions) override {
    PartitionRanges ranges;
    for (const auto& [at, low] : Ask(partitions, RD_KAFKA_OFFSET_BEGINNING)) ranges[at].low = low;
    for (const auto& [at, high] : Ask(partitions, RD_KAFKA_OFFSET_END)) ranges[at].high = high;
    return ranges;
  }

  PartitionOffsets OffsetsAt(const std::set<TopicPartition>& partitions, WallTime time) override {
    const Duration since_epoch = std::chrono::floor<Duration>(time.time_since_epoch());
    return Ask(partitions, std::max(since_epoch, 0ms).count());
  }

  void Read(const PartitionRanges& ranges, const Handlers& handlers) override {
    JointFetch fetch(reader_);
    std::set<TopicPartition> unread;
    for (const auto& [at, range] : ranges) {
      if (range.low >= range.high) continue;
      fetch.Start(at, range.low);
      unread.insert(at);
    }
    while (!unread.empty()) {
      const Fetched message = fetch.Next(kBrowseWait);
      if (!message) {
        reader_.Poll();
        reader_.NoteWaiting("the records of the topic " + unread.begin()->topic);
        // Once its queue has been full, librdkafka before 2.2 sleeps for a second unless it is
        // woken.
        TryToAsk({*unread.begin()}, RD_KAFKA_OFFSET_END);
        continue;
      }
      const TopicPartition at{TopicNameOf(*message), message->partition};
      if (!unread.contains(at)) continue;
      reader_.NoteProgress();
      const std::int64_t high = ranges.at(at).high;
      const bool is_record = message->err == RD_KAFKA_RESP_ERR_NO_ERROR;
      if (!is_record || message->offset + 1 >= high) unread.erase(at);
      if (!is_record || message->offset < high) HandOver(*message, handlers);
    }
    reader_.NoteDone();
  }

  void Follow(const TopicPartition& partition, std::int64_t offset) override {
    if (!follower_) {
      Settings settings = ConsumerSettings();
      settings["fetch.wait.max.ms"] = "200";  // It is idle for most of the time.
      followed_.emplace(follower_.emplace(RD_KAFKA_CONSUMER, access_, settings, wait_));
    }
    followed_->Start(partition, offset);
  }

  void Poll(Duration time, const Handlers& handlers) override {
    const Instant end = Now() + time;
    if (!follower_) return std::this_thread::sleep_until(end);
    while (Now() < end) {
      if (const Fetched message = followed_->Next(TimeUntil(end))) HandOver(*message, handlers);
    }
    follower_->Poll();
  }

 private:
  // `when` is a time, or stands for one of the two ends.
  PartitionOffsets Ask(const std::set<TopicPartition>& partitions, std::int64_t when) {
    std::optional<PartitionOffsets> offsets;
    reader_.Await("the offsets of the topics", [&] {
      offsets = TryToAsk(partitions, when);
      if (!offsets) std::this_thread::sleep_for(kBrowseWait);
      return offsets.has_value();
    });
    return *std::move(offsets);
  }

  std::optional<PartitionOffsets> TryToAsk(const std::set<TopicPartition>& partitions,
                                           std::int64_t when) {
    PartitionOffsets offsets;
    if (partitions.empty()) return offsets;
    const Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> asked(
        rd_kafka_topic_partition_list_new(0));
    for (const auto& [topic, partition] : partitions) {
      rd_kafka_topic_partition_list_add(asked.get(), topic.c_str(), partition)->offset = when;
    }
    if (rd_kafka_offsets_for_times(reader_.get(), asked.get(), kOffsetsTimeoutMs) !=
        RD_KAFKA_RESP_ERR_NO_ERROR) {
      return std::nullopt;
    }
    for (const auto& answer : std::span(asked->elems, asked->cnt)) {
      if (answer.err != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
      offsets[{answer.topic, answer.partition}] = answer.offset;
    }
    return offsets;
  }

  const Access access_;
  const WaitContext wait_;
  AdminClient admin_{access_, wait_};
  Client reader_{RD_KAFKA_CONSUMER, access_, ConsumerSettings(), wait_};
  std::optional<Client> follower_;
  std::optional<JointFetch> followed_;
};

}  // namespace

std::unique_ptr<TopicBrowser> OpenTopicBrowser(const KafkaSpec& spec, const SecretReader& secrets,
                                               WaitContext wait) {
  return std::make_unique<KafkaBrowser>(spec, secrets, std::move(wait));
}

}  // namespace vastcdc::kafka
