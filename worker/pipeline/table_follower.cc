#include "worker/pipeline/table_follower.h"

#include <algorithm>
#include <ranges>

#include "common/base/log.h"
#include "common/spec/subscriptions.h"
#include "worker/snapshot/plan.h"
#include "worker/subscription/hiding.h"

namespace vastcdc {

void TableFollower::Follow(std::shared_ptr<const CapturedTables> captured, TrackedTables& tracked,
                           const Progress& delivered) {
  const auto before = std::exchange(captured_, std::move(captured));
  for (const auto& [id, snapshot] : tracked.state.snapshots) {
    if (!before || captured_->tables.contains(id) || snapshot.is_resync()) continue;
    log::Warn("{} was dropped or left out before its copy was finished",
              before->tables.at(id).name.ToString());
  }
  if (const auto gap = snapshot::FollowTables(tracked, pipeline_, *captured_, delivered)) {
    tracker_.NoteRepairedGap(*gap);
  }
  for (const TableId id : uncaptured_) {
    if (!snapshot::IsPending(tracked, id)) continue;
    // It has had changes sent, so none may be dropped.
    snapshot::ScheduleResync(tracked, id,
                             Repair::Of(Repair::Trigger::kLoss, 0, "has returned to the stream"));
  }
  std::erase_if(schemas_, [&](const auto& entry) {
    return !captured_->tables.contains(entry.first) && !uncaptured_.contains(entry.first);
  });
}

bool TableFollower::NeedsPoll(const std::shared_ptr<const TableSchema>& schema,
                              const TrackedTables& tracked) {
  const TableId id = schema->id;
  return HasNewNames(schema) ||
         !(tracked.knows(id) || tracked.names.contains(id) || uncaptured_.contains(id));
}

void TableFollower::NotePolled(const std::shared_ptr<const TableSchema>& schema,
                               const Subscription& subscription) {
  if (!captured_->names.empty()) schemas_[schema->id] = schema;
  if (captured_->tables.contains(schema->id) || !uncaptured_.insert(schema->id).second) return;
  if (const auto column = subscription.LeftOutFor(*schema)) {
    log::Warn("{}", Blame(pipeline_, LeftOutProblem(schema->name, *column).ToError()).what());
  }
}

std::vector<std::string> TableFollower::Warnings(const TrackedTables& tracked) const {
  std::vector<std::string> warnings = captured_->stream_warnings;
  for (const auto& [id, history] : tracked.names) {
    if (!history.left_out_for || !captured_->tables.contains(id)) continue;
    const Problem problem = LeftOutProblem(captured_->tables.at(id).name, *history.left_out_for);
    warnings.emplace_back(Blame(pipeline_, problem.ToError()).what());
  }
  return warnings;
}

bool TableFollower::HasNewNames(const std::shared_ptr<const TableSchema>& schema) {
  if (captured_->names.empty() || std::exchange(schemas_[schema->id], schema) == schema) {
    return false;
  }
  const auto today = captured_->names.find(schema->id);
  if (today == captured_->names.end()) return true;
  const auto columns = today->second->columns | std::views::values;
  return today->second->name != schema->name ||
         !std::ranges::equal(columns, schema->columns, {}, {}, &Column::name);
}

}  // namespace vastcdc
