#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "common/state/progress.h"
#include "worker/model/record.h"
#include "worker/sink/sink.h"

namespace vastcdc {

// Offsets of one partition that the sink's records have been given.
struct Acknowledged {
  std::string_view topic;
  std::int32_t partition = 0;
  std::int64_t first = 0;
  std::int64_t end = 0;
};
using AckListener = std::function<void(const Acknowledged&)>;

// Where records go, for one thread. What it shares with Sink means the same. After an error,
// discard it.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  virtual std::optional<Progress> Recover() = 0;
  virtual void AbortHangingTransactions(const TopicEnds& /*lost*/) {}

  // It hears of records in each partition's order, at the latest within Durable.
  virtual void Listen(const AckListener& /*listener*/) {}

  // Makes the topic ready for its subscription. Returns the largest Record::size() that it takes.
  virtual std::size_t Open(const std::string& topic, const Pipeline& owner) = 0;
  // Waits while the sink is full.
  virtual void Write(const Record& record) = 0;
  // What has been written is whole transactions, and amounts to `progress`.
  virtual void Mark(const Progress& progress) = 0;
  // A flush can do less if records have been written since the last mark.
  virtual std::optional<Progress> Durable(Sink::Wait wait) = 0;

  [[nodiscard]] virtual bool busy() const = 0;
  [[nodiscard]] virtual bool atomic() const = 0;
};

}  // namespace vastcdc
