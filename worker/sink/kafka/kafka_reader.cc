#include "worker/sink/kafka/kafka_reader.h"

#include <set>
#include <thread>

#include "worker/sink/kafka/fetch.h"
#include "worker/sink/kafka/own_records.h"
#include "worker/sink/kafka/state_topic.h"
#include "worker/sink/kafka/topic_admin.h"
#include "worker/sink/kafka/topic_ends.h"

namespace vastcdc::kafka {
namespace {

constexpr int kQuestionTimeoutMs = 2000;
constexpr Duration kRecordWait = 20ms;
constexpr std::uint64_t kRecordsBetweenChecks = 4096;

// False for a failure that may pass.
bool Answered(const std::string& topic, rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return true;
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) RefuseTopic(topic, code);
  std::this_thread::sleep_for(20ms);
  return false;
}

int CountPartitions(Client& client, const std::string& topic) {
  const TopicHandle handle = client.OpenTopic(topic);
  int count = 0;
  client.Await("the partitions of a topic", [&] {
    const rd_kafka_metadata_t* answer = nullptr;
    const auto code = rd_kafka_metadata(client.get(), 0, handle.get(), &answer, kQuestionTimeoutMs);
    if (!Answered(topic, code)) return false;
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    if (metadata->topic_cnt != 1) return false;
    count = metadata->topics->partition_cnt;
    return metadata->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           Answered(topic, metadata->topics->err);
  });
  return count;
}

bool AskExtent(const Client& client, const std::string& topic, std::int32_t partition,
               PartitionExtent& extent) {
  return Answered(
      topic, rd_kafka_query_watermark_offsets(client.get(), topic.c_str(), partition, &extent.low,
                                              &extent.high, kQuestionTimeoutMs));
}

StoredRecord Unpack(const std::string& topic, const rd_kafka_message_t& message,
                    std::string_view origin) {
  return {.record = RecordOf(topic, message),
          .offset = message.offset,
          .ours = HasOrigin(message, origin)};
}

class KafkaReader final : public SinkReader {
 public:
  KafkaReader(const KafkaSpec& spec, SecretReader secrets, WaitContext wait)
      : spec_(spec), secrets_(std::move(secrets)), wait_(std::move(wait)) {}

  TopicExtent ExtentOf(const std::string& topic) override {
    Client& client = asker();
    TopicExtent extent;
    for (std::int32_t partition = CountPartitions(client, topic) - 1; partition >= 0; --partition) {
      client.Await("the offsets of a topic",
                   [&] { return AskExtent(client, topic, partition, extent[partition]); });
    }
    return extent;
  }

  TopicEnds EndsOf(const std::set<std::string>& topics) override {
    asker().Poll();
    return AskEnds(asker(), topics);
  }

  void Read(const std::string& topic, const TopicExtent& extent,
            const std::function<void(const StoredRecord&)>& take) override {
    if (!fetcher_) fetcher_.emplace(RD_KAFKA_CONSUMER, access(), ConsumerSettings(), wait_);
    Client& client = *fetcher_;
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
        client.NoteWaiting(
            "the records of a topic, or the end of a transaction that is open in it");
      }
      if (!message) {
        // Once its queue has been full, librdkafka before 2.2 sleeps for a second unless it is
        // woken.
        PartitionExtent unused;
        AskExtent(client, topic, *unread.begin(), unused);
        continue;
      }
      const bool at_end = IsPartitionEnd(*message);
      const std::int64_t high = extent.at(message->partition).high;
      if (message->offset + (at_end ? 0 : 1) >= high) unread.erase(message->partition);
      if (at_end || message->offset >= high) continue;
      client.NoteProgress();
      take(Unpack(topic, *message, spec_.origin));
    }
    client.NoteDone();
  }

  std::optional<std::string> FindOwnRecords(const std::set<std::string>& topics) override {
    const ClusterFacts cluster = AdminClient(access(), wait_).Describe();
    for (const std::string& topic : topics) {
      if (cluster.topics.contains(topic) && HasOwnRecords(spec_, *this, topic)) return topic;
    }
    return std::nullopt;
  }

  std::optional<Progress> PeekProgress() override {
    if (!spec_.exactly_once || !TopicAdmin(spec_, access(), wait_).Exists(spec_.state_topic)) {
      return std::nullopt;
    }
    return ReadState(spec_, access(), wait_);
  }

 private:
  const Access& access() { return access_ ? *access_ : access_.emplace(spec_, secrets_); }

  // A committed reader is told that a partition ends at its first open transaction.
  Client& asker() {
    if (asker_) return *asker_;
    return asker_.emplace(RD_KAFKA_CONSUMER, access(),
                          Settings{{"isolation.level", "read_uncommitted"}}, wait_);
  }

  const KafkaSpec& spec_;
  const SecretReader secrets_;
  const WaitContext wait_;
  std::optional<Access> access_;
  std::optional<Client> asker_;
  std::optional<Client> fetcher_;
};

}  // namespace

std::unique_ptr<SinkReader> OpenSinkReader(const Pipeline& pipeline, const SecretReader& secrets,
                                           WaitContext wait) {
  return std::make_unique<KafkaReader>(pipeline.kafka, secrets, std::move(wait));
}

}  // namespace vastcdc::kafka
