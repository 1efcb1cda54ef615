#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/clock.h"
#include "common/base/postgres/lsn.h"
#include "common/spec/table_pattern.h"
#include "common/state/name_history.h"
#include "common/state/safe_restarts.h"
#include "common/state/user_type.h"

// What a pipeline stores, in its checkpoint and in Kafka's state topic. Every later release must
// read what is written here; tests/data/state holds a sample of each version.
namespace vastcdc {

// Positions mean something only within one of these.
struct SourceIdentity {
  std::string system_id;
  std::string database;
  std::string slot;

  friend bool operator==(const SourceIdentity&, const SourceIdentity&) = default;
};

struct Commit {
  Lsn end;
  std::uint64_t xid = 0;
  WallTime time;

  friend bool operator==(const Commit&, const Commit&) = default;
};

// The source's own id of a table, which outlasts a change of name.
using TableId = std::uint32_t;

// Work that a table is owed.
struct TableCopy {
  bool begun = false;     // Until then the table's changes are dropped, since the copy has them.
  bool resync = false;    // Only what the topic lacks is sent.
  bool was_copy = false;  // The resync took the place of a copy that was not finished.
  bool optional = false;  // Nobody asked for the table, so a failure must stall nothing.
  std::string bookmark;   // Where the copy goes on. Only the source can read it.
  std::uint64_t rows = 0;

  friend bool operator==(const TableCopy&, const TableCopy&) = default;
};

// Numbers that change when the stream may have left out some of a table's changes. One that becomes
// zero has not changed: the source no longer knows it.
struct Fingerprint {
  std::uint32_t publication = 0;  // Of the edits that keep the table's membership.
  std::uint32_t files = 0;        // Where the server sends no TRUNCATE.

  [[nodiscard]] bool ChangedFrom(const Fingerprint& before) const {
    return (publication != 0 && publication != before.publication) ||
           (files != 0 && files != before.files);
  }
  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

struct CopyPlan {
  std::uint64_t revision = 0;  // Orders the plans of one position.
  // Each table that has been considered, and whether its topic gets all its rows.
  std::map<TableId, bool> known;
  std::map<TableId, TableCopy> owed;
  // As in ServedTable.
  std::map<TableId, std::uint32_t> memberships;
  std::map<TableId, Fingerprint> fingerprints;  // A table without one counts as unchanged.
  // Of the tables that hiding concerns. A table that is left out is here, and not in `known`.
  std::map<TableId, NameHistory> names;

  friend bool operator==(const CopyPlan&, const CopyPlan&) = default;
};

// A plan that is cheap to copy, since each transaction carries it along.
class SharedPlan {
 public:
  SharedPlan() = default;
  explicit SharedPlan(CopyPlan plan) : plan_(std::make_shared<const CopyPlan>(std::move(plan))) {}

  explicit operator bool() const { return plan_ != nullptr; }
  const CopyPlan& operator*() const { return *plan_; }
  const CopyPlan* operator->() const { return plan_.get(); }
  friend bool operator==(const SharedPlan& a, const SharedPlan& b) {
    return a.plan_ == b.plan_ || (a && b && *a == *b);
  }

 private:
  std::shared_ptr<const CopyPlan> plan_;
};

struct Progress {
  SourceIdentity source;
  std::uint32_t timeline = 0;
  std::string owner;  // The resource's uid, which tells a re-created pipeline from its namesake.
  std::uint32_t generation = 0;
  Lsn position;  // Everything that committed up to here is delivered.
  // The last one with changes. If the server sends it again, it must be the same.
  std::optional<Commit> last_commit;
  std::string request_id;  // The last request that was carried out.
  SharedPlan copies;       // None if it has been lost.

  friend bool operator==(const Progress&, const Progress&) = default;
};

// An error or a gap, as it is shown to people.
struct Incident {
  std::string reason;
  std::string message;
  WallTime time;

  friend bool operator==(const Incident&, const Incident&) = default;
};

// The columns of each primary key.
using TableKeys = std::map<TableId, std::vector<std::string>>;

// For each table, a number that changes with its columns.
using ColumnDigests = std::map<TableId, std::int32_t>;

struct TypeModifier {
  std::uint32_t type = 0;
  std::int32_t modifier = -1;

  friend bool operator==(const TypeModifier&, const TypeModifier&) = default;
};

// What the last look saw of a table's storage. It gives away changes that the stream leaves out.
struct TableTrace {
  std::uint32_t file = 0;         // Changes when the table gets a new one.
  std::uint32_t toast = 0;        // The id of the table of its large values, if any.
  std::uint32_t lapses = 0;       // Changes whenever the stream may have left something out.
  std::uint32_t attached_by = 0;  // The transaction that made a partition of an older table.

  friend bool operator==(const TableTrace&, const TableTrace&) = default;
};

// What a table's name stood for during a stretch of the log. Some plugins send only the name.
struct NamedTable {
  TableName name;
  TableId id = 0;                 // Of the table that is served, so for a partition of its root.
  std::optional<TableName> root;  // Of a partition.
  std::map<std::string, TypeModifier> modifiers;  // By column, of those that have one.
  Lsn since;  // Earlier changes are not served, or may be from before a partition was attached.
  std::optional<Lsn> until;  // By here, some of the above had been seen to change.
  TableId partition = 0;     // A partition's own id.
  TableTrace trace;

  [[nodiscard]] TableId own_id() const { return root ? partition : id; }
  friend bool operator==(const NamedTable&, const NamedTable&) = default;
};

struct Checkpoint {
  std::uint64_t epoch = 0;  // Raised by each worker that takes over; it fences the one before.
  std::optional<Progress> progress;
  // Set on a checkpoint that replaces one which is known to have held a position.
  bool lost = false;
  // The patterns last put into effect: they tell a table that was asked for from a new one.
  std::optional<TableSelection> selection;
  // For changes to tables that have since been dropped or altered.
  TableKeys keys;
  std::optional<Incident> last_gap;
  // The last gap has not been accepted. Some can be seen only for a while, so it is stored.
  bool gap_open = false;
  ColumnDigests column_digests;
  std::vector<NamedTable> roster;  // The oldest first. Empty with pgoutput.
  UserTypes types;                 // For changes from before a type was altered or dropped.
  std::optional<SafeRestarts> safe_restarts;  // On openGauss.

  friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
};

// How far the slot may be told, once the checkpoint is stored. It must have a progress.
[[nodiscard]] Lsn ConfirmablePosition(const Checkpoint& checkpoint);

// The checkpoint's key in its ConfigMap.
inline constexpr const char* kCheckpointKey = "checkpoint.json";

// The parsers throw CheckpointDamaged or CheckpointTooNew, naming `where`.
[[nodiscard]] std::string WriteCheckpoint(const Checkpoint& checkpoint);
[[nodiscard]] Checkpoint ParseCheckpoint(std::string_view text, std::string_view where);
[[nodiscard]] std::string WriteStateRecord(const Progress& progress);
[[nodiscard]] Progress ParseStateRecord(std::string_view text, std::string_view where);

}  // namespace vastcdc
