#include <set>
#include <thread>

#include "worker/sink/kafka/fetch.h"
#include "worker/sink/kafka/topic_reader.h"

namespace vastcdc::kafka {
namespace {

constexpr int kQuestionTimeoutMs = 2000;
constexpr Duration kRecordWait = 20ms;
constexpr std::uint64_t kRecordsBetweenChecks = 4096;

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

}  // namespace

struct TopicReader::State {
  State(const KafkaSpec& kafka, const SecretReader& secrets, WaitContext sink_hooks)
      : spec(kafka),
        wait(std::move(sink_hooks)),
        access(spec, secrets),
        client(RD_KAFKA_CONSUMER, access, {{"isolation.level", "read_uncommitted"}}, wait) {}

  // False for a failure that may pass.
  static bool Answered(const std::string& topic, rd_kafka_resp_err_t code) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return true;
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) RefuseTopic(topic, code);
    std::this_thread::sleep_for(20ms);
    return false;
  }

  int CountPartitions(const std::string& topic) {
    const TopicHandle handle = client.OpenTopic(topic);
    int count = 0;
    client.Await("the partitions of a topic", [&] {
      const rd_kafka_metadata_t* answer = nullptr;
      const auto code =
          rd_kafka_metadata(client.get(), 0, handle.get(), &answer, kQuestionTimeoutMs);
      if (!Answered(topic, code)) return false;
      const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
      if (metadata->topic_cnt != 1) return false;
      count = metadata->topics->partition_cnt;
      return metadata->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
             Answered(topic, metadata->topics->err);
    });
    return count;
  }

  static bool AskOffsets(const Client& asker, const std::string& topic, std::int32_t partition,
                         Offsets& offsets) {
    return Answered(
        topic, rd_kafka_query_watermark_offsets(asker.get(), topic.c_str(), partition, &offsets.low,
                                                &offsets.high, kQuestionTimeoutMs));
  }

  [[nodiscard]] StoredRecord Unpack(const std::string& topic,
                                    const rd_kafka_message_t& message) const {
    const auto position = Position::Parse(HeaderOf(message, kPositionHeader));
    return {.record = {.topic = topic,
                       .key = message.key == nullptr
                                  ? std::nullopt
                                  : std::optional(ViewOf(message.key, message.key_len)),
                       .value = ViewOf(message.payload, message.len),
                       .partition = message.partition,
                       .position = position.value_or(Position()),
                       .tombstone = message.payload == nullptr},
            .offset = message.offset,
            .ours = position && HeaderOf(message, kOriginHeader) == spec.origin};
  }

  const KafkaSpec& spec;
  WaitContext wait;
  Access access;
  // For questions. A committed reader is told that a partition ends at its first open transaction.
  Client client;
  std::optional<Client> fetcher;
};

TopicReader::TopicReader(const KafkaSpec& spec, const SecretReader& secrets, WaitContext wait)
    : state_(std::make_unique<State>(spec, secrets, std::move(wait))) {}

TopicReader::~TopicReader() = default;

TopicExtent TopicReader::ExtentOf(const std::string& topic) {
  TopicExtent extent;
  for (std::int32_t partition = state_->CountPartitions(topic) - 1; partition >= 0; --partition) {
    state_->client.Await("the offsets of a topic", [&] {
      return State::AskOffsets(state_->client, topic, partition, extent[partition]);
    });
  }
  return extent;
}

void TopicReader::Read(const std::string& topic, const TopicExtent& extent,
                       const std::function<void(const StoredRecord&)>& take) {
  if (!state_->fetcher) {
    state_->fetcher.emplace(RD_KAFKA_CONSUMER, state_->access, ConsumerSettings(), state_->wait);
  }
  Client& client = *state_->fetcher;
  Fetch fetch(client, topic);
  std::set<std::int32_t> unread;
  for (const auto& [partition, offsets] : extent) {
    if (offsets.low == offsets.high) continue;
    fetch.Start(partition, offsets.low);
    unread.insert(partition);
  }
  for (std::uint64_t turn = 1; !unread.empty(); ++turn) {
    const Fetched message = fetch.Next(kRecordWait);
    if (!message || turn % kRecordsBetweenChecks == 0) {
      client.Poll();
      client.NoteWaiting("the records of a topic, or the end of a transaction that is open in it");
    }
    if (!message) {
      // Once its queue has been full, librdkafka before 2.2 sleeps for a second unless it is woken.
      Offsets unused;
      State::AskOffsets(client, topic, *unread.begin(), unused);
      continue;
    }
    const bool at_end = IsPartitionEnd(*message);
    const std::int64_t high = extent.at(message->partition).high;
    if (message->offset + (at_end ? 0 : 1) >= high) unread.erase(message->partition);
    if (at_end || message->offset >= high) continue;
    client.NoteProgress();
    take(state_->Unpack(topic, *message));
  }
  client.NoteDone();
}

}  // namespace vastcdc::kafka
