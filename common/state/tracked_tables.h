#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "common/state/name_history.h"

// What a pipeline stores about its tables. It travels with the progress, so that it always agrees
// with the records that were delivered.
namespace vastcdc {

// The source's own id of a table, which outlasts a change of name.
using TableId = std::uint32_t;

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
  bool optional = false;         // Nobody asked for the table, so a failure must stall nothing.
  std::vector<KeyRange> ranges;  // What remains to be copied. None means the whole table.
  std::uint64_t rows = 0;

  [[nodiscard]] bool pending() const { return phase == Phase::kPending; }
  [[nodiscard]] bool is_resync() const { return kind != Kind::kCopy; }
  friend bool operator==(const TableSnapshot&, const TableSnapshot&) = default;
};

struct SubscriptionState {
  std::set<TableId> changes_only;  // The tables whose topics never got their earlier rows.
  std::map<TableId, TableSnapshot> snapshots;

  friend bool operator==(const SubscriptionState&, const SubscriptionState&) = default;
};

// The name of the subscription that a manifest's `tables` describes.
inline constexpr const char* kDefaultSubscription = "default";

struct TrackedTables {
  std::uint64_t revision = 0;                   // Rises with each edit.
  std::map<TableId, Fingerprint> fingerprints;  // Of each table that the pipeline has taken in.
  // Of the tables that hiding concerns. A table that is left out has no fingerprint.
  std::map<TableId, NameHistory> names;
  std::map<std::string, SubscriptionState> subscriptions{{kDefaultSubscription, {}}};

  [[nodiscard]] bool knows(TableId table) const { return fingerprints.contains(table); }
  [[nodiscard]] SubscriptionState& subscription() { return subscriptions.at(kDefaultSubscription); }
  [[nodiscard]] const SubscriptionState& subscription() const {
    return subscriptions.at(kDefaultSubscription);
  }
  friend bool operator==(const TrackedTables&, const TrackedTables&) = default;
};

// One revision, which is cheap to copy and is serialized once however many commits carry it.
class SharedTables {
 public:
  SharedTables() = default;
  explicit SharedTables(TrackedTables tables)
      : revision_(std::make_shared<Revision>(std::move(tables))) {}

  explicit operator bool() const { return revision_ != nullptr; }
  const TrackedTables& operator*() const { return revision_->tables; }
  const TrackedTables* operator->() const { return &revision_->tables; }
  // From any thread.
  [[nodiscard]] const std::string& ToJsonText() const;

  friend bool operator==(const SharedTables& a, const SharedTables& b) {
    return a.revision_ == b.revision_ || (a && b && *a == *b);
  }

 private:
  struct Revision {
    explicit Revision(TrackedTables value) : tables(std::move(value)) {}

    const TrackedTables tables;
    std::once_flag serialized;
    std::string text;
  };

  std::shared_ptr<Revision> revision_;
};

}  // namespace vastcdc
