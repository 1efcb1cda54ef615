#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>

#include "common/state/checkpoint.h"
#include "worker/model/batch.h"
#include "worker/subscription/subscription.h"

namespace vastcdc::snapshot {

inline constexpr std::size_t kChunkBytes = 1 << 20;  // So that the rows stay in memory.

// Roughly, what the change takes in a spool.
[[nodiscard]] inline std::size_t BytesOf(const Change& change) {
  std::size_t bytes = 0;
  for (const RowView row : {change.before, change.after}) {
    for (const Value& value : row) bytes += 4 + value.text.size();
  }
  return bytes;
}

// Rows of one table that are right at the dispatcher's offset, and what they leave to do.
struct Chunk {
  TableId table = 0;
  std::unique_ptr<Transaction> rows;  // Null if there are none.
  Origin origin = Origin::kCopy;
  bool first = false;                 // Of a copy.
  std::optional<TableSnapshot> rest;  // Nothing if the snapshot is finished.
  std::string obstacle;  // At the end of a resync, as in Unrepaired. Empty if there is none.
};

// What a subscription's snapshotter needs of the dispatcher. Each `offset` is one that the stream
// has reached; the progress moves there unless it is further.
class ChunkWriter {
 public:
  virtual ~ChunkWriter() = default;

  [[nodiscard]] virtual const Progress& progress() const = 0;
  [[nodiscard]] virtual const Subscription& subscription() const = 0;
  // Returns how many rows became dead letters.
  virtual std::uint64_t Write(const Offset& offset, std::span<const Chunk> chunks) = 0;
  // Makes all records so far durable, and returns the position past them.
  virtual Position FlushAt(const Offset& offset) = 0;
  virtual void RequestOffset() = 0;
  // For the status, once a resync has ended and its records are durable.
  virtual void NoteResync(const Incident& outcome, std::uint64_t changes) = 0;
  // The tables whose open views have become useless since the last call.
  [[nodiscard]] virtual std::set<TableId> TakeRestarted() = 0;

  // Those that are the snapshotter's to make. Another subscription's can make a copy for both.
  [[nodiscard]] virtual const std::map<TableId, TableSnapshot>& snapshots() const = 0;

  [[nodiscard]] const TrackedTables& tables() const { return *subscription().tables(); }
};

}  // namespace vastcdc::snapshot
