#pragma once

#include <map>
#include <memory>
#include <set>

#include "worker/model/captured_tables.h"
#include "worker/status/status_tracker.h"
#include "worker/subscription/subscription.h"

namespace vastcdc {

// Keeps the tracked tables in step with the polls of the catalog and with what the stream shows.
class TableFollower {
 public:
  TableFollower(const Pipeline& pipeline, StatusTracker& tracker)
      : pipeline_(pipeline), tracker_(tracker) {}

  // The poll that was last taken in. Null before the first.
  [[nodiscard]] const std::shared_ptr<const CapturedTables>& captured() const { return captured_; }
  void Follow(std::shared_ptr<const CapturedTables> captured, TrackedTables& tracked,
              const Progress& delivered);

  // Whether the catalog must be polled before a change to this version of a table is sent: for a
  // new table, or for new names, under which it may have another rule.
  [[nodiscard]] bool NeedsPoll(const std::shared_ptr<const TableSchema>& schema,
                               const TrackedTables& tracked);
  // After that poll has been taken in.
  void NotePolled(const std::shared_ptr<const TableSchema>& schema,
                  const Subscription& subscription);

  [[nodiscard]] std::vector<std::string> Warnings(const TrackedTables& tracked) const;

 private:
  bool HasNewNames(const std::shared_ptr<const TableSchema>& schema);

  const Pipeline& pipeline_;
  StatusTracker& tracker_;
  std::shared_ptr<const CapturedTables> captured_;
  std::map<TableId, std::shared_ptr<const TableSchema>> schemas_;  // As the stream last had them.
  std::set<TableId> uncaptured_;  // In the stream, but dropped or unpublished since.
};

}  // namespace vastcdc
