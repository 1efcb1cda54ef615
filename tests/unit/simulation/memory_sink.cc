#include "tests/unit/simulation/memory_sink.h"

#include <algorithm>

#include "common/state/checkpoint.h"

namespace vastcdc::simulation {
namespace {

std::optional<Progress> StateOf(const MemoryBroker& broker) {
  if (!broker.state) return std::nullopt;
  return ParseStateRecord(*broker.state, "the state record", broker.definitions);
}

std::int64_t EndOf(const MemoryBroker& broker, const std::string& topic) {
  return std::ranges::count(broker.records, topic, &KeptRecord::topic);
}

class MemorySink : public RecordSink {
 public:
  MemorySink(MemoryBroker& broker, Faults& faults, bool atomic)
      : broker_(broker), faults_(faults), atomic_(atomic) {}

  std::optional<Progress> Recover() override {
    faults_.Step();
    return StateOf(broker_);
  }

  void Listen(const AckListener& listener) override { listener_ = listener; }
  std::size_t Open(const std::string& /*topic*/, const Pipeline& /*owner*/) override {
    return 1 << 20;
  }
  [[nodiscard]] bool busy() const override { return marked_.has_value(); }
  [[nodiscard]] bool atomic() const override { return atomic_; }

  void Write(const Record& record) override {
    faults_.Step();
    at_mark_ = false;
    if (record.snapshot) ++broker_.snapshot_writes;
    unsent_.push_back({std::string(record.topic), std::optional<std::string>(record.key),
                       std::string(record.value), record.position, record.snapshot,
                       std::string(record.former_table)});
    if (!atomic_ && faults_.OneIn(2)) Send();
  }

  void Mark(const Progress& progress) override {
    at_mark_ = true;
    marked_ = progress;
  }

  std::optional<Progress> Durable(Sink::Wait wait) override {
    if (!marked_ || !at_mark_ || (wait != Sink::Wait::kFlush && !faults_.OneIn(3))) return {};
    faults_.Step();
    Send();
    if (atomic_) {
      broker_.state = WriteStateRecord(*marked_);
      broker_.definitions = WriteDefinitionsRecord(*marked_);
    }
    faults_.Step();  // The answer can be lost.
    return std::exchange(marked_, std::nullopt);
  }

 private:
  void Send() {
    for (const KeptRecord& record : std::exchange(unsent_, {})) {
      const std::int64_t offset = EndOf(broker_, record.topic);
      broker_.records.push_back(record);
      if (listener_) listener_({record.topic, 0, offset, offset + 1});
    }
  }

  MemoryBroker& broker_;
  Faults& faults_;
  const bool atomic_;
  AckListener listener_;
  std::vector<KeptRecord> unsent_;
  std::optional<Progress> marked_;
  bool at_mark_ = true;
};

class MemoryReader : public SinkReader {
 public:
  MemoryReader(const MemoryBroker& broker, Faults& faults) : broker_(broker), faults_(faults) {}

  std::optional<Progress> PeekProgress() override { return StateOf(broker_); }

  TopicExtent ExtentOf(const std::string& topic) override {
    return {{0, {0, EndOf(broker_, topic)}}};
  }

  TopicEnds EndsOf(const std::set<std::string>& topics) override {
    TopicEnds ends;
    for (const std::string& topic : topics) ends[topic][0] = EndOf(broker_, topic);
    return ends;
  }

  void Read(const std::string& topic, const TopicExtent& extent,
            const std::function<void(const StoredRecord&)>& take) override {
    faults_.Step();
    std::int64_t offset = 0;
    for (const KeptRecord& kept : broker_.records) {
      if (kept.topic != topic || offset == extent.at(0).high) continue;
      Record record{kept.topic, kept.key, kept.value, 0, kept.position, kept.snapshot};
      record.former_table = kept.former_table;
      take({record, offset++, true});
    }
  }

  std::optional<std::string> FindOwnRecords(const std::set<std::string>& topics) override {
    for (const KeptRecord& kept : broker_.records) {
      if (topics.contains(kept.topic)) return kept.topic;
    }
    return std::nullopt;
  }

 private:
  const MemoryBroker& broker_;
  Faults& faults_;
};

}  // namespace

std::unique_ptr<RecordSink> OpenMemorySink(MemoryBroker& broker, Faults& faults, bool atomic) {
  return std::make_unique<MemorySink>(broker, faults, atomic);
}

std::unique_ptr<SinkReader> OpenMemoryReader(const MemoryBroker& broker, Faults& faults) {
  return std::make_unique<MemoryReader>(broker, faults);
}

}  // namespace vastcdc::simulation
