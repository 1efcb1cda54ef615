#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "common/state/progress.h"
#include "worker/model/record.h"
#include "worker/sink/sink.h"

namespace vastcdc {

// Where records go, for one thread. What it shares with Sink means the same. After an error,
// discard it.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  virtual std::optional<Progress> Recover() = 0;

  // Makes the topic ready if it is not. Returns the largest Record::size() that it takes.
  virtual std::size_t Open(const std::string& topic) = 0;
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
