#include "worker/pipeline/subscription_progress.h"

#include <algorithm>

#include "worker/snapshot/schedule.h"

namespace vastcdc {

SubscriptionProgress::SubscriptionProgress(const Subscription& subscription, ProgressWriter& writer,
                                           StatusTracker& tracker)
    : subscription_(subscription.AsOf(writer.progress())), writer_(writer), tracker_(tracker) {}

void SubscriptionProgress::ShareCopies(std::span<SubscriptionProgress* const> all) {
  Followers leaders_by_table;
  std::map<SubscriptionProgress*, std::pair<Followers, Leaders>> groups;
  for (SubscriptionProgress* one : all) {
    const SubscriptionState& state = one->tables().state;
    // Its copies may have to wait for the deletes of a former table.
    if (std::ranges::any_of(state.snapshots,
                            [&](const auto& entry) { return state.IsFormer(entry.first); }))
      continue;
    for (const auto& entry : state.snapshots) {
      if (entry.second.is_resync()) continue;
      std::vector<SubscriptionProgress*>& leaders = leaders_by_table[entry.first];
      const auto leader = std::ranges::find_if(
          leaders, [&](auto* other) { return one->HasSameCopy(*other, entry.first); });
      if (leader == leaders.end()) {
        leaders.push_back(one);
      } else {
        groups[*leader].first[entry.first].push_back(one);
        groups[one].second[entry.first] = *leader;
      }
    }
  }
  for (SubscriptionProgress* one : all)
    one->Regroup(std::move(groups[one].first), std::move(groups[one].second));
}

std::span<SubscriptionProgress* const> SubscriptionProgress::FollowersOf(TableId table) const {
  const auto found = followers_.find(table);
  return found == followers_.end() ? std::span<SubscriptionProgress* const>() : found->second;
}

const SubscriptionProgress& SubscriptionProgress::LeaderOf(TableId table) const {
  const auto found = leaders_.find(table);
  return found == leaders_.end() ? *this : *found->second;
}

std::uint64_t SubscriptionProgress::Write(const Offset& offset,
                                          std::span<const snapshot::Chunk> chunks) {
  writer_.MoveTo(offset);
  if (!writer_.sink().atomic()) StoreAsRunning(chunks);
  std::uint64_t dead_letters = 0;
  Shares shares;
  const auto complete = [&] {
    for (const auto& [one, its_chunks] : shares) one->Complete(its_chunks);
  };
  for (const snapshot::Chunk& chunk : chunks) {
    const std::vector<SubscriptionProgress*> group = GroupOf(chunk.table);
    if (chunk.rows && chunk.rows->size() > 0) {
      std::vector<Recipient> recipients;
      recipients.reserve(group.size());
      for (SubscriptionProgress* one : group) {
        recipients.push_back(
            {.subscription = &one->subscription_, .marks = one->MarksOf(chunk, shares[one])});
      }
      const Repair* repair = tables().state.FindRepair(chunk.table);
      Batch batch{.changes = chunk.rows.get(), .origin = chunk.origin};
      if (repair != nullptr && repair->former) batch.former_table = repair->former->boundary;
      try {
        dead_letters += writer_.Append(batch, recipients);
      } catch (const Error&) {
        // If the sink has only refused this chunk, the earlier ones can still be delivered.
        complete();
        throw;
      }
    }
    for (SubscriptionProgress* one : group) shares[one].push_back(&chunk);
  }
  complete();
  writer_.Mark();
  return dead_letters;
}

Position SubscriptionProgress::FlushAt(const Offset& offset) {
  writer_.MoveTo(offset);
  return writer_.Flush();
}

bool SubscriptionProgress::EditTables(const std::function<void(TrackedTables&)>& edit) {
  TrackedTables edited = tables();
  edit(edited);
  edited.revision = tables().revision;
  if (edited == tables()) return false;
  ++edited.revision;
  copying_ = copying_ && !edited.state.snapshots.empty();
  const SharedTables revised(std::move(edited));
  writer_.SetTables(subscription_.name(), revised);
  subscription_ = subscription_.With(revised, progress().tables);
  ListUnshared();
  return true;
}

void SubscriptionProgress::Restart(const std::set<TableId>& tables) {
  for (const TableId id : tables) {
    restarted_.insert(id);
    if (leaders_.contains(id)) leaders_.at(id)->restarted_.insert(id);
  }
}

void SubscriptionProgress::StartOver(TableId table) {
  for (SubscriptionProgress* one : GroupOf(table)) {
    one->EditTables([&](TrackedTables& tracked) {
      TableSnapshot& snapshot = tracked.state.snapshots.at(table);
      snapshot = snapshot::StartedOver(snapshot);
    });
  }
}

bool SubscriptionProgress::HasSameCopy(const SubscriptionProgress& other, TableId table) const {
  const TableSnapshot* own = subscription_.SnapshotOf(table);
  const TableSnapshot* its = other.subscription_.SnapshotOf(table);
  return own != nullptr && its != nullptr && *own == *its &&
         subscription_.pipeline().snapshot.max_rows_per_second ==
             other.subscription_.pipeline().snapshot.max_rows_per_second;
}

// A view serves only those that it was opened for: the rows that it lacks have gone to them alone.
void SubscriptionProgress::Regroup(Followers followers, Leaders leaders) {
  for (const auto& [id, members] : followers) {
    const auto earlier = FollowersOf(id);
    const std::set<SubscriptionProgress*> known(earlier.begin(), earlier.end());
    if (!std::ranges::all_of(members, [&](auto* one) { return known.contains(one); }))
      restarted_.insert(id);
  }
  for (const auto& [id, leader] : leaders) {
    if (!leaders_.contains(id)) restarted_.insert(id);
  }
  for (const auto& [id, leader] : leaders_) {
    if (!leaders.contains(id)) restarted_.insert(id);
  }
  followers_ = std::move(followers);
  leaders_ = std::move(leaders);
  ListUnshared();
}

void SubscriptionProgress::ListUnshared() {
  unshared_.clear();
  if (leaders_.empty()) return;
  for (const auto& entry : tables().state.snapshots) {
    if (!leaders_.contains(entry.first)) unshared_.insert(unshared_.end(), entry);
  }
}

std::vector<SubscriptionProgress*> SubscriptionProgress::GroupOf(TableId table) {
  std::vector<SubscriptionProgress*> group{this};
  std::ranges::copy_if(FollowersOf(table), std::back_inserter(group),
                       [&](auto* one) { return HasSameCopy(*one, table); });
  return group;
}

// If a crash forgot that a table's rows or changes were sent, their deletes would be dropped. An
// atomic sink needs no such care, since it commits them together with the progress.
void SubscriptionProgress::StoreAsRunning(std::span<const snapshot::Chunk> chunks) {
  Shares pending;
  for (const snapshot::Chunk& chunk : chunks) {
    if (!snapshots().at(chunk.table).pending()) continue;
    for (SubscriptionProgress* one : GroupOf(chunk.table)) pending[one].push_back(&chunk);
  }
  for (const auto& share : pending) {
    share.first->EditTables([&](TrackedTables& tracked) {
      for (const snapshot::Chunk* chunk : share.second)
        tracked.state.snapshots.at(chunk->table).phase = TableSnapshot::Phase::kRunning;
    });
  }
  if (!pending.empty()) writer_.Save();
}

CopyMarks SubscriptionProgress::MarksOf(const snapshot::Chunk& chunk,
                                        std::span<const snapshot::Chunk* const> earlier) {
  const auto& unfinished = tables().state.snapshots;
  const auto finished = std::ranges::count_if(earlier, [](const auto* one) { return !one->rest; });
  const bool last = chunk.origin == Origin::kCopy && !chunk.rest;
  CopyMarks marks{chunk.first, last, false, last && finished + 1 == std::ssize(unfinished)};
  if (!std::exchange(copying_, true) && chunk.first) {
    marks.first_of_all =
        std::ranges::none_of(unfinished, [](const auto& entry) { return entry.second.rows > 0; });
  }
  return marks;
}

void SubscriptionProgress::Complete(std::span<const snapshot::Chunk* const> chunks) {
  EditTables([&](TrackedTables& tracked) {
    auto& snapshots = tracked.state.snapshots;
    std::map<TableId, std::string> finished;
    for (const snapshot::Chunk* chunk : chunks) {
      if (!chunk->rest) {
        finished[chunk->table] = chunk->obstacle;
        continue;
      }
      if (snapshots.at(chunk->table).kind != chunk->rest->kind) restarted_.insert(chunk->table);
      snapshots.at(chunk->table) = *chunk->rest;
    }
    restarted_.merge(snapshot::FinishSnapshots(tracked, subscription_.pipeline(), finished));
  });
}

}  // namespace vastcdc
