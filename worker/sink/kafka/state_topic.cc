#include "worker/sink/kafka/state_topic.h"

#include "common/state/checkpoint.h"
#include "worker/sink/kafka/fetch.h"

namespace vastcdc::kafka {
namespace {

// Reads the end of partition 0.
class TailReader {
 public:
  TailReader(Client& client, const KafkaSpec& spec, std::int64_t length)
      : client_(client), spec_(spec), fetch_(client, spec.state_topic) {
    LookUpLeader();
    fetch_.Start(0, RD_KAFKA_OFFSET_TAIL(length));
  }

  // Our last records; a tombstone reads as "".
  struct Found {
    std::optional<std::string> progress;
    std::optional<std::string> definitions;
  };

  Found Read(std::function<void()>& on_blocked) {
    client_.Await("the records of the state topic", [&] { return Step(on_blocked); });
    return found_;
  }
  // How many offsets the partition spans.
  [[nodiscard]] std::int64_t span() const { return high_ - std::max<std::int64_t>(low_, 0); }

 private:
  // Only for speed: a read that starts before the leader is known loses half a second.
  void LookUpLeader() {
    const rd_kafka_metadata_t* answer = nullptr;
    rd_kafka_metadata(client_.get(), /*all_topics=*/0, fetch_.topic(), &answer, 500);
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> unused(answer);
  }

  bool Step(std::function<void()>& on_blocked) {
    const Fetched message = fetch_.Next(200ms);
    if (!message) return false;
    client_.NoteProgress();
    if (high_ < 0) {
      rd_kafka_get_watermark_offsets(client_.get(), spec_.state_topic.c_str(), 0, &low_, &high_);
    }
    if (!IsPartitionEnd(*message)) {
      const std::string_view key = ViewOf(message->key, message->key_len);
      const std::string_view value = ViewOf(message->payload, message->len);
      if (key == spec_.transactional_id) found_.progress = value;
      if (key == DefinitionsKey(spec_)) found_.definitions = value;
    } else if (on_blocked && message->offset < high_) {
      std::exchange(on_blocked, nullptr)();
    }
    // The end for a committed read comes earlier while another pipeline's transaction is open,
    // and our record may lie behind that.
    return high_ >= 0 && message->offset >= high_;
  }

  Client& client_;
  const KafkaSpec& spec_;
  Fetch fetch_;
  std::int64_t low_ = -1;
  std::int64_t high_ = -1;
  Found found_;
};

}  // namespace

std::optional<Progress> ReadState(const KafkaSpec& spec, const Access& access,
                                  const WaitContext& wait, std::function<void()> on_blocked) {
  for (std::int64_t length = 1024;; length *= 32) {
    Client client(RD_KAFKA_CONSUMER, access, ConsumerSettings(), wait);
    TailReader reader(client, spec, length);
    const auto [progress, definitions] = reader.Read(on_blocked);
    if (progress == "") return std::nullopt;
    if (!(progress && definitions) && reader.span() > length) continue;
    if (!progress) return std::nullopt;
    return ParseStateRecord(
        *progress,
        fmt::format("the record {} in the topic {}", spec.transactional_id, spec.state_topic),
        definitions.value_or(""));
  }
}

}  // namespace vastcdc::kafka
