#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "common/state/progress.h"
#include "worker/model/batch.h"
#include "worker/sink/sink_reader.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {

// A subscription that a batch is for, with what only it gets.
struct Recipient {
  const Subscription* subscription = nullptr;
  std::span<const SchemaChange> schema_changes;  // In their order.
  CopyMarks marks;                               // Of the batch's first and its last row.
};

// Where changes go, for one thread.
class Sink {
 public:
  struct Written {
    std::uint64_t next_ordinal = 0;  // Past all positions that the batch took.
    std::uint64_t dead_letters = 0;
  };

  enum class Wait {
    kNo,     // More input is waiting.
    kIdle,   // None is, so nothing is gained by holding records back.
    kFlush,  // Until the last mark is durable.
  };

  virtual ~Sink() = default;

  // Fences earlier workers, and returns what the destination itself says was delivered.
  // Call it once, while holding the source's lock, before anything below.
  virtual std::optional<Progress> Recover() = 0;
  // For topics that have lost records, and perhaps a transaction's end. Call it before any Write.
  virtual void AbortHangingTransactions(const TopicEnds& lost) = 0;

  // Checks all changes and then writes them, so one that is refused leaves the sink as it was.
  // After any other failure, every later call throws. An error names its subscription, if it can.
  //
  // Of a streamed batch, it drops the changes to a table whose snapshot is pending. While that is
  // running, it follows a change of key with an insert, if the new row has all its values.
  virtual Written Write(const Batch& batch, const Position& first,
                        std::span<const Recipient> recipients) = 0;
  // What has been written so far amounts to `progress`.
  virtual void Mark(const Progress& progress) = 0;
  // The latest mark that has become durable since the last call.
  virtual std::optional<Progress> Durable(Wait wait) = 0;

  [[nodiscard]] virtual bool failed() const = 0;
  // Whether Durable should be called again soon.
  [[nodiscard]] virtual bool busy() const = 0;
  // Whether records become visible only together with a mark that Recover would return.
  [[nodiscard]] virtual bool atomic() const = 0;
};

}  // namespace vastcdc
