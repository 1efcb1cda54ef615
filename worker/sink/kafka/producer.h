#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "common/spec/subscriptions.h"
#include "worker/sink/kafka/kafka_client.h"
#include "worker/sink/kafka/topic_admin.h"
#include "worker/sink/record_sink.h"

namespace vastcdc::kafka {

// What both ways of delivering share: topics, sending, and counting acknowledgements.
class Producer {
 public:
  // Makes `topics` ready. The spec must outlive it.
  Producer(const KafkaSpec& spec, const SecretReader& secrets, WaitContext wait,
           const TopicOwners& topics, const std::function<void(rd_kafka_conf_t*)>& configure = {});
  ~Producer();

  // As RecordSink::Open.
  std::size_t Open(const std::string& topic, const Pipeline& owner);
  // Adds one to `unacknowledged` until the brokers have the record, or for good if it fails.
  // The counter must outlive the producer.
  void Send(const Record& record, std::uint64_t& unacknowledged);
  // To partition 0, without headers. No value means a tombstone.
  void SendState(const std::string& key, const std::optional<std::string>& value,
                 std::uint64_t& unacknowledged);
  // Sends what is lingering, and waits a moment for the answers.
  void Hurry();

  // How many topics have got records since the last call.
  std::size_t TakeTopicsWritten();
  // As in RecordSink.
  void Listen(AckListener listener);
  // Tells the listener of the records that it has not heard of.
  void ReportAcknowledged();

  [[nodiscard]] const Pipeline& OwnerOf(std::string_view topic) { return *TopicNamed(topic).owner; }
  // As Blame, for the subscription that has the topic.
  [[nodiscard]] Error BlameOwner(std::string_view topic, const Error& error) const;

  [[nodiscard]] Client& client() { return client_; }
  [[nodiscard]] const Access& access() const { return access_; }
  [[nodiscard]] const WaitContext& wait() const { return wait_; }

 private:
  struct OpenTopic {
    TopicHandle handle;
    const Pipeline* owner = nullptr;
    std::uint64_t last_sent = 0;  // The number of its latest record.
  };

  [[nodiscard]] OpenTopic& TopicNamed(std::string_view topic);
  void KeepBatchWithinLimit(const Record& record, std::size_t origin_bytes);
  template <typename Produce>
  void Enqueue(OpenTopic& topic, std::uint64_t& unacknowledged, Produce produce);

  const KafkaSpec& spec_;
  WaitContext wait_;
  Access access_;
  TopicLimits limits_;
  std::size_t batch_limit_;
  // The topics that came later and take less than that, with the bytes that may wait for each.
  std::map<std::string, std::size_t, std::less<>> queued_bytes_;
  Client client_;
  std::map<std::string, OpenTopic, std::less<>> topics_;
  std::uint64_t sent_ = 0;
  std::uint64_t counted_until_ = 0;  // Later records count towards `topics_written_`.
  std::size_t topics_written_ = 0;
  AckListener listener_;
  const rd_kafka_topic_t* run_topic_ = nullptr;
  Acknowledged run_;  // Of records with consecutive offsets.
};

}  // namespace vastcdc::kafka
