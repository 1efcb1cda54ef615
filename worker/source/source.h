#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "common/base/wait_context.h"
#include "worker/model/batch.h"
#include "worker/model/captured_tables.h"
#include "worker/source/snapshot_reader.h"

// Where changes come from. Nothing past these interfaces knows a wire protocol or a catalog.
namespace vastcdc {

using LoggedRepairs = std::map<TableId, Repair>;

struct StreamStart {
  Offset offset;
  bool exact = true;  // If not, the stream starts at `offset` or later.
  // It can also go on from any progress that CheckResume accepts, but from no other offset.
  bool seeks = false;
};

// For one thread, but for Acknowledge and RequestOffset. While it lives, it holds the source's
// lock: no other worker can stream.
class ChangeStream {
 public:
  virtual ~ChangeStream() = default;

  [[nodiscard]] virtual StreamStart start() const = 0;
  // Before the first batch of a stream that seeks. With `anew`, the progress is at start(), and
  // has the tables of an earlier stream, if any. It replaces `tables` by those of that offset.
  virtual void Seek(const Progress& /*progress*/, bool /*anew*/, CapturedTables& /*tables*/) {}
  // Whether what it sends again, up to `delivered`, is sure to be the same transactions as before.
  [[nodiscard]] virtual bool Repeats(const Progress& delivered) const = 0;

  // Nothing after `wait`, and also now and then while a long transaction arrives. Replayed by key
  // and in order, a batch's changes give the rows that its transaction left.
  [[nodiscard]] virtual std::optional<Batch> Next(Duration wait) = 0;
  // After Next, if the log has shown DDL or rows that cannot be read: the repairs that this takes,
  // if any. A poll then shows the tables as they are after that batch.
  [[nodiscard]] virtual std::optional<LoggedRepairs> TakeRepairs() { return std::nullopt; }
  // Whether Next has something to work on without waiting.
  [[nodiscard]] virtual bool HasInput() const = 0;
  // Asks the source for a heartbeat, now rather than on schedule.
  virtual void RequestOffset() = 0;

  // Lets the source forget what a stored checkpoint covers. It has a progress. It does not wait.
  virtual void Acknowledge(const Checkpoint& stored) = 0;
  // Waits a few seconds at most for the source to have taken note of the last Acknowledge.
  virtual void AwaitAcknowledgement() = 0;
};

struct StreamOptions {
  Duration heartbeat_interval{};
  int timeout_factor = 1;  // Multiplies the time for which the source may be silent.
};

// The log that the source keeps for this pipeline.
struct LogUsage {
  Offset end;
  std::uint64_t retained_bytes = 0;
  Offset acknowledged;
  bool active = false;  // Somebody holds the lock.
  // Where nothing holds the log for the pipeline: until the server may purge what is still needed.
  std::optional<std::chrono::seconds> retention_left;
};

// One session with the source, for one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const SourceIdentity& identity() const = 0;
  [[nodiscard]] virtual std::uint32_t timeline() const = 0;

  // Why the log cannot be read on, if so. `begun` says that there should be one by now. The error
  // is retryable if it only means that another worker holds the lock.
  [[nodiscard]] virtual std::optional<Error> CheckLog(bool begun) = 0;
  // Why the source's history cannot contain `progress`, if so.
  [[nodiscard]] virtual std::optional<Error> CheckResume(const Progress& progress) = 0;

  // Makes the source keep a log of the spec's tables; with `renew_log`, in place of the one that it
  // keeps now. `stored` is the checkpoint as last saved.
  [[nodiscard]] virtual CapturedTables Provision(const Checkpoint& stored, bool renew_log) = 0;
  // Takes the lock, and streams from the earliest offset in the log. It completes `tables`, which
  // Provision found, and throws Reconnecting if they must be found anew.
  [[nodiscard]] virtual std::unique_ptr<ChangeStream> Attach(const StreamOptions& options,
                                                             CapturedTables& tables) = 0;
  // Follows the catalog, and brings the captured tables in line with the spec.
  [[nodiscard]] virtual CapturedTables PollTables(const Checkpoint& stored) = 0;
  // The tables that are selected, of which the captured ones are ready. It changes nothing.
  // Where the source keeps no list, `latest` tells which those are, and how to count offsets.
  [[nodiscard]] virtual std::map<TableId, CapturedTable> ListTables(
      const std::optional<Progress>& latest) = 0;

  // The selected tables as they are now, whatever is streamed, for snapshot readers to read. It
  // changes nothing, and is not for a source that streams.
  [[nodiscard]] virtual std::map<TableId, TableName> ListReadable() = 0;

  [[nodiscard]] virtual LogUsage Measure() = 0;
  // An offset past every commit so far, which the stream will reach even if nothing follows.
  [[nodiscard]] virtual Offset ReachableEnd() = 0;

  // It has its own sessions, and connects when first used. From any thread.
  [[nodiscard]] virtual std::unique_ptr<SnapshotReader> OpenSnapshotReader(
      const WaitContext& wait) const = 0;
};

}  // namespace vastcdc
