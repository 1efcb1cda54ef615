#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/spec/condition.h"
#include "common/spec/table_pattern.h"
#include "common/state/definitions.h"
#include "common/state/name_history.h"
#include "common/state/repair.h"
#include "common/state/shared.h"

// What a pipeline stores about its tables. It travels with the progress, so that it always agrees
// with the records that were delivered.
namespace vastcdc {

// Numbers that change when the stream may have left out some of a table's changes. The source gives
// each its meaning.
using Fingerprint = std::vector<std::uint32_t>;

// A part that was not stored, or that is zero now, counts as unchanged.
[[nodiscard]] bool HasChanged(const Fingerprint& before, const Fingerprint& now);

// The keys above `after`, up to and with `until`. An empty one is no limit. Only the source can
// read them.
struct KeyRange {
  std::string after;
  std::string until;

  friend bool operator==(const KeyRange&, const KeyRange&) = default;
};

// A snapshot of one table that is not finished.
struct TableSnapshot {
  enum class Phase {
    kPending,  // The table's changes are dropped, since the copy will have them.
    kRunning,  // Its changes are sent.
  };
  enum class Kind {
    kCopy,
    kResync,         // Only what the topic lacks is sent.
    kResyncForCopy,  // A resync that took the place of a copy that was not finished.
  };

  Phase phase = Phase::kPending;
  Kind kind = Kind::kCopy;
  bool optional = false;         // Nobody asked for it, so a failure must stall nothing.
  std::vector<KeyRange> ranges;  // What remains to be copied. None means the whole table.
  std::uint64_t rows = 0;
  // A resync always has one. A copy with one is followed by a resync.
  std::optional<Repair> repair;

  // If there are any, a copy sends only the rows that fit one of them.
  std::vector<Where> only;

  [[nodiscard]] bool pending() const { return phase == Phase::kPending; }
  [[nodiscard]] bool is_resync() const { return kind != Kind::kCopy; }
  friend bool operator==(const TableSnapshot&, const TableSnapshot&) = default;
};

// A resync has ended, and the topic still differs.
struct Unrepaired {
  Repair repair;
  std::string obstacle;  // A sentence.

  friend bool operator==(const Unrepaired&, const Unrepaired&) = default;
};

struct SubscriptionState {
  // The tables whose topics never got their earlier rows, and from when on they got the changes.
  std::map<TableId, Horizon> changes_only;
  std::map<TableId, TableSnapshot> snapshots;
  std::map<TableId, Unrepaired> unrepaired;
  std::map<TableId, Repair> deferred;  // Their causes recur, so each resync waits for its turn.
  std::set<TableId> renamed;  // Consumers have rows of these whose records bear a former name.

  std::map<TableId, std::uint32_t> filters;  // A digest of each row filter that is in effect.
  // Their changes are dropped until their snapshots begin. After a crash they would come again
  // under another filter, at positions that a consumer has passed and therefore skips.
  std::set<TableId> refiltered;
  std::set<TableId> filtered;  // By its own rules, not the top level's.
  std::set<TableId> redacted;  // Likewise: these have columns that are dropped or masked.
  // Set while the subscription is paused or suspended: it has all changes from before this.
  std::optional<Horizon> missed_since;
  // These are not for `default`: the SubscriptionSpec::digest with which it has finished its
  // snapshots, what Checkpoint has of that name, and the topics that it had at its last start.
  std::uint32_t started_as = 0;
  std::optional<TableSelection> selection;
  std::set<std::string> topics;

  // Null unless one is under way or unrepaired.
  [[nodiscard]] const Repair* FindRepair(TableId table) const;
  // Whether the id is one that was made up for a FormerTable.
  [[nodiscard]] bool IsFormer(TableId table) const {
    const Repair* repair = FindRepair(table);
    return repair != nullptr && repair->former;
  }
  friend bool operator==(const SubscriptionState&, const SubscriptionState&) = default;
};

// Each subscription has its own, so that one can stand still while the others go on.
struct TrackedTables {
  std::uint64_t revision = 0;                   // Rises with each edit.
  std::map<TableId, Fingerprint> fingerprints;  // Of each table that the pipeline has taken in.
  // Of the tables that hiding concerns. A table that is left out has no fingerprint.
  std::map<TableId, NameHistory> names;
  SubscriptionState state;
  Shared<TableDefinitions> definitions{TableDefinitions()};

  [[nodiscard]] bool knows(TableId table) const { return fingerprints.contains(table); }

  friend bool operator==(const TrackedTables&, const TrackedTables&) = default;
};

// As JSON, without the definitions.
[[nodiscard]] std::string Serialize(const TrackedTables& tables);

using SharedTables = Shared<TrackedTables>;

}  // namespace vastcdc
