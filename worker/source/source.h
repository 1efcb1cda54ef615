#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/state/checkpoint.h"
#include "worker/model/transaction.h"
#include "worker/source/snapshot_reader.h"

// Where changes come from. Nothing past this interface knows a wire protocol or a catalog.
namespace vastcdc {

// Every transaction that committed up to `position` has now been handed out.
struct SourceEvent {
  Lsn position;
  // Set if a transaction with published changes ended here, even if none of them is selected.
  std::optional<Commit> commit;
  const Transaction* transaction = nullptr;  // With `commit`. It lasts until the next event.
  std::uint64_t stamp = 0;  // With `commit`: what Visibility knows the transaction by.
  Lsn commit_start;         // With `commit`: where its record begins.
};

struct StreamStart {
  Lsn position;
  bool exact = true;  // If not, the stream starts at `position` or later.
};

// For one thread, but for Confirm and RequestPosition. While it lives, no other client can read the
// slot.
class ChangeStream {
 public:
  virtual ~ChangeStream() = default;

  [[nodiscard]] virtual StreamStart start() const = 0;
  // Nothing after `wait`, and also now and then while a long transaction arrives.
  [[nodiscard]] virtual std::optional<SourceEvent> Next(Duration wait) = 0;
  // Whether Next has something to work on without waiting.
  [[nodiscard]] virtual bool HasInput() const = 0;
  // Asks the source where it is, now rather than on schedule.
  virtual void RequestPosition() = 0;
  // Lets the source forget everything up to `position`. From any thread; it does not wait.
  virtual void Confirm(Lsn position) = 0;
  // Waits a few seconds at most for the source to have taken note.
  virtual void AwaitConfirmation(Lsn position) = 0;
};

struct StreamOptions {
  Duration position_interval{};  // How often a quiet source is asked where it is.
  int patience = 1;              // Multiplies the time for which the source may be silent.
};

struct CapturedTable {
  TableName name;
  bool asked_for = false;  // The manifest has just come to cover it.
  bool ready = true;       // If not, the stream may still be leaving out its changes.
  // Changes if the table is renamed, leaves the stream and returns, or may have been changed
  // without a word in the stream.
  std::uint32_t membership = 0;
  std::optional<Fingerprint> fingerprint;  // With a publication.
  bool misses_changes = false;  // This very stream may leave some out. It is then not ready.
};

// A table as it is named today.
struct TableNames {
  TableName name;
  std::map<std::int32_t, std::string> columns;  // By number, which outlasts a change of name.
};

struct CapturedTables {
  std::map<TableId, CapturedTable> tables;
  std::vector<std::string> warnings;
  std::vector<std::string> stream_warnings;  // Each starts with its reason.
  // While a rule hides anything: of `tables`, and of the others with a NameHistory that exist.
  std::map<TableId, std::shared_ptr<const TableNames>> names;
  Lsn read_by;  // The catalog was read before the log reached it.
  // For the checkpoint.
  std::optional<TableSelection> selection;
  TableKeys keys;
  UserTypes types;
  ColumnDigests column_digests;
  std::vector<NamedTable> roster;
  std::optional<SafeRestarts> safe_restarts;
  std::vector<std::string>
      column_changes;  // Since the last look, a sentence or two for each table.
};

struct LogUsage {
  Lsn end;
  std::uint64_t retained_bytes = 0;
  Lsn confirmed;  // The slot's position, and whether anyone reads it.
  bool active = false;
};

// One session with the source, for one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const SourceIdentity& identity() const = 0;
  [[nodiscard]] virtual std::uint32_t timeline() const = 0;

  // Why the slot of a stream that has begun cannot be read on, if so. Throws SlotBusy while
  // another client reads it, so that a worker which is not in charge changes nothing.
  [[nodiscard]] virtual std::optional<Error> FindLoss(bool begun) = 0;
  // Why the source's history cannot contain `progress`, if so.
  [[nodiscard]] virtual std::optional<Error> FindRewind(const Progress& progress) = 0;
  virtual void DiscardSlot() = 0;

  // Brings the published tables in line with the spec. `stored` is the checkpoint as last saved.
  virtual CapturedTables SyncTables(const Checkpoint& stored) = 0;
  // The tables that are selected, of which the published ones are ready. It changes nothing.
  // Where the source keeps no list, `plan` tells which those are.
  [[nodiscard]] virtual std::map<TableId, CapturedTable> ListTables(const SharedPlan& plan) = 0;
  virtual void EnsureSlot() = 0;
  // Starts at the slot's own position. The stream has its own sessions.
  [[nodiscard]] virtual std::unique_ptr<ChangeStream> Start(const StreamOptions& options) = 0;
  // For the holder of the slot. Completes `tables`, which were found before the slot was made or
  // won, and throws Reconnecting if they must be found anew.
  virtual void CheckStart(CapturedTables& tables) = 0;
  // It has its own session, and connects when first used. From any thread.
  [[nodiscard]] virtual std::unique_ptr<SnapshotReader> OpenReader() const = 0;

  [[nodiscard]] virtual LogUsage Measure() = 0;
  // A position past every commit so far, which the stream will reach even if nothing follows.
  [[nodiscard]] virtual Lsn ReachableEnd() = 0;
};

}  // namespace vastcdc
