#pragma once

#include <map>
#include <memory>
#include <optional>

#include "worker/model/batch.h"
#include "worker/schema/edit.h"
#include "worker/source/snapshot_reader.h"

namespace vastcdc {

// Decides when consumers are told of DDL, so that it stands in order with the rows. No I/O.
//
// The source logs no DDL, and three things give it away. A streamed row shows the columns of its
// time, so the DDL goes right before it. A snapshot's view and a poll of the catalog show those of
// their moment, so the DDL waits until the stream has passed that moment. Whichever comes first
// counts, and one that is older than what consumers have is ignored.
class SchemaFollower {
 public:
  // What each call works on. The subscription has the progress's tables.
  struct Now {
    const Progress& progress;
    const Subscription& subscription;
    const CapturedTables& latest;  // The poll that was last taken in.
  };

  explicit SchemaFollower(const Pipeline& pipeline) : pipeline_(pipeline) {}

  void NotePoll(std::shared_ptr<const CapturedTables> poll);
  // The oldest poll that has yet to be compared, once the stream has reached it.
  [[nodiscard]] std::shared_ptr<const CapturedTables> TakeReached(const Offset& streamed,
                                                                  const Offset* upcoming);
  [[nodiscard]] bool has_compared() const { return has_compared_; }

  // Whether a schema from that offset is news both to consumers and to the latest poll. Only a
  // newer poll can then tell which columns were renamed.
  [[nodiscard]] bool NeedsPoll(const SchemaPtr& shown, const Offset& at, const Now& now);

  // Each returns nothing if the definitions stay as they are.
  [[nodiscard]] std::optional<schema::Outcome> Compare(const CapturedTables& poll, const Now& now);
  [[nodiscard]] std::optional<schema::Outcome> Compare(const Batch& batch, const Now& now);
  [[nodiscard]] std::optional<schema::Outcome> Compare(const TableSchemas& view, const Offset& end,
                                                       const Now& now);

 private:
  [[nodiscard]] bool Differs(const SchemaPtr& shown, const TrackedTables& tracked);
  [[nodiscard]] bool IsNewerThan(TableId table, const Offset& offset) const;
  schema::Outcome Finish(schema::Edit&& edit, const Offset& true_at);

  const Pipeline& pipeline_;
  std::shared_ptr<const CapturedTables> oldest_;
  std::shared_ptr<const CapturedTables> newest_;
  bool has_compared_ = false;
  std::map<TableId, Offset> reshaped_at_;
  // For each table, a schema and a definition's that are known to have the same shape.
  std::map<TableId, std::pair<SchemaPtr, SchemaPtr>> agreed_;
};

}  // namespace vastcdc
