#include "worker/sink/state_topic.h"

#include "worker/sink/kafka_errors.h"

namespace vastcdc::kafka {
namespace {

// Reads the end of partition 0 without a consumer group, which would need rights of its own.
class TailReader {
 public:
  TailReader(Client& client, const KafkaSpec& spec, std::int64_t length)
      : client_(client), spec_(spec), topic_(client.OpenTopic(spec.state_topic)) {
    LookUpLeader();
    if (rd_kafka_consume_start(topic_.get(), 0, RD_KAFKA_OFFSET_TAIL(length)) != 0) {
      Refuse(rd_kafka_last_error());
    }
  }
  TailReader(const TailReader&) = delete;
  TailReader& operator=(const TailReader&) = delete;
  ~TailReader() { rd_kafka_consume_stop(topic_.get(), 0); }

  // Our last record; a tombstone reads as "".
  std::optional<std::string> Read() {
    client_.Await("the records of the state topic", [this] { return Step(); });
    return found_;
  }
  // How many offsets the partition spans.
  [[nodiscard]] std::int64_t span() const { return high_ - std::max<std::int64_t>(low_, 0); }

 private:
  // Only for speed: a read that starts before the leader is known loses half a second.
  void LookUpLeader() {
    const rd_kafka_metadata_t* answer = nullptr;
    rd_kafka_metadata(client_.get(), /*all_topics=*/0, topic_.get(), &answer, 500);
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> unused(answer);
  }

  bool Step() {
    const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
        rd_kafka_consume(topic_.get(), 0, 200));
    if (!message) return false;
    const bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (!at_end && message->err != RD_KAFKA_RESP_ERR_NO_ERROR) Refuse(message->err);
    client_.NoteProgress();
    if (high_ < 0) {
      rd_kafka_get_watermark_offsets(client_.get(), spec_.state_topic.c_str(), 0, &low_, &high_);
    }
    if (!at_end && TextOf(message->key, message->key_len) == spec_.transactional_id) {
      found_ = TextOf(message->payload, message->len);
    }
    // The end for a committed read comes earlier while another pipeline's transaction is open,
    // and our record may lie behind that.
    return high_ >= 0 && message->offset >= high_;
  }

  static std::string TextOf(const void* bytes, std::size_t size) {
    return bytes == nullptr ? "" : std::string(static_cast<const char*>(bytes), size);
  }

  [[noreturn]] void Refuse(rd_kafka_resp_err_t code) const {
    throw Error(CauseOf(code), "cannot read the topic {}: {}", spec_.state_topic,
                rd_kafka_err2str(code));
  }

  Client& client_;
  const KafkaSpec& spec_;
  TopicHandle topic_;
  std::int64_t low_ = -1;
  std::int64_t high_ = -1;
  std::optional<std::string> found_;
};

}  // namespace

std::optional<Progress> ReadState(const KafkaSpec& spec, const Access& access,
                                  const SinkHooks& hooks) {
  for (std::int64_t length = 1024;; length *= 32) {
    Client client(RD_KAFKA_CONSUMER, access, ConsumerSettings(), hooks);
    TailReader reader(client, spec, length);
    const std::optional<std::string> value = reader.Read();
    if (value && !value->empty()) {
      return ParseStateRecord(*value, fmt::format("the record {} in the topic {}",
                                                  spec.transactional_id, spec.state_topic));
    }
    if (value || reader.span() <= length) return std::nullopt;
  }
}

}  // namespace vastcdc::kafka
