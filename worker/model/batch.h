#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "common/base/clock.h"
#include "common/state/offset.h"
#include "common/state/repair.h"
#include "worker/model/schema_change.h"
#include "worker/model/transaction.h"

namespace vastcdc {

// Where a change comes from: the stream, a table's copy, or a resync.
enum class Origin { kStream, kCopy, kRepair };

// Where a row stands in a copy. "All" is every table that awaits one at the time.
struct CopyMarks {
  bool first_of_table = false;
  bool last_of_table = false;
  bool first_of_all = false;
  bool last_of_all = false;
};

// Where MySQL logged a transaction. The texts are borrowed like the batch's changes.
struct BinlogOrigin {
  std::string_view file;
  std::uint64_t file_start = 0;  // As Offset::sequence.
  std::uint32_t server_id = 0;
  std::string_view gtid;      // Empty without GTIDs.
  std::string_view gtid_set;  // Of all transactions up to this one. Empty if it is not known.
};

// The first statement that MySQL logged in a transaction, which is its BEGIN or its DDL.
struct FirstStatement {
  std::uint64_t start = 0;  // As Offset::sequence.
  std::uint32_t thread_id = 0;
};

// What the source says of a committed transaction. Places in the log are as Offset::sequence.
struct SourceInfo {
  std::uint64_t xid = 0;
  WallTime committed_at;
  std::uint64_t commit_id = 0;     // What a snapshot's Visibility knows the transaction by.
  std::uint64_t commit_start = 0;  // Where its commit record begins.
  std::optional<std::uint64_t>
      previous_commit;  // Where the last one ended. The dispatcher sets it.
  BinlogOrigin binlog;
  std::optional<FirstStatement> statement;  // MariaDB logs no BEGIN.
};

// Changes that are delivered together: a transaction, or a chunk of one table's snapshot. Without
// changes it is a heartbeat. Every transaction that committed up to `end` has come by now.
struct Batch {
  Offset end;
  // Set if a transaction with published changes ended here, even if none of them is selected.
  std::optional<SourceInfo> info;
  // Borrowed from whoever hands out the batch, until the next one. Never null with `info`.
  const Transaction* changes = nullptr;
  Origin origin = Origin::kStream;
  std::string_view former_table;  // As in Record.

  // Traces of DDL that the catalog may no longer show. They are borrowed like `changes`.
  std::span<const TableId> unselected;  // Tables whose changes were left out for their names.
  std::span<const std::pair<TableId, std::uint32_t>> partitions;  // That it newly writes to.
  // Tables whose rows its foreign keys may have changed without logging that. It is borrowed too.
  std::span<const std::pair<TableId, Repair>> cascades;

  [[nodiscard]] bool empty() const { return changes == nullptr || changes->size() == 0; }
};

}  // namespace vastcdc
