#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/state/checkpoint.h"
#include "worker/model/record.h"

namespace vastcdc {

// Called on the sink's thread while it waits.
struct SinkHooks {
  std::function<void()> check;  // Throws to end the wait.
  // With the reason once a wait has become long, and with nothing when it is over.
  std::function<void(const std::optional<Error>&)> on_trouble;
};

// Where records go, for one thread. After an error, discard it.
class Sink {
 public:
  virtual ~Sink() = default;

  // Shuts out earlier workers, and returns what the destination itself says was delivered.
  // Call it once, while holding the slot, before anything below.
  virtual std::optional<Progress> Recover() = 0;

  // Makes the topic ready if it is not. Returns the most bytes of key and value in one record.
  virtual std::size_t Open(const std::string& topic) = 0;
  // Waits while the sink is full.
  virtual void Write(const Record& record) = 0;
  // What has been written is whole transactions, and amounts to `progress`.
  virtual void Mark(const Progress& progress) = 0;

  // The progress that has become durable since the last call. `idle` says that no more input is
  // waiting, so that nothing is gained by holding records back.
  virtual std::optional<Progress> Poll(bool idle) = 0;
  // Like Poll, after waiting for the last boundary. It can do less within a transaction.
  virtual std::optional<Progress> Flush() = 0;
  // Whether Poll should be called again soon.
  [[nodiscard]] virtual bool busy() const = 0;
};

}  // namespace vastcdc
