#include "worker/pipeline/schema_follower.h"

#include <algorithm>

#include "worker/schema/column_changes.h"

namespace vastcdc {
namespace {

// Where a delete has only the key, some plugins give it the table's columns of today.
bool ShowsColumns(const Change& change, const TableDefinition* known) {
  if (change.row_error == RowError::kMisread) return false;
  if (known == nullptr || known->unsent || known->schema->name != change.schema->name) return true;
  if (change.operation == Operation::kTruncate) return false;
  const auto name_in = [](const TableSchema& table) {
    return [&table](std::size_t i) -> const std::string& { return table.columns[i].name; };
  };
  return std::ranges::all_of(change.before, &Value::known) || !change.after.empty() ||
         !std::ranges::equal(known->schema->key, change.schema->key, {}, name_in(*known->schema),
                             name_in(*change.schema));
}

bool IsCurrent(const TableDefinition* known, const TableSchema& shown) {
  return known != nullptr && !known->unsent && !known->key_only &&
         schema::SameShape(*known->schema, shown);
}

const TableDefinition* DefinitionIn(const TrackedTables& tracked, TableId id) {
  const auto found = tracked.definitions->tables.find(id);
  return found == tracked.definitions->tables.end() ? nullptr : &found->second;
}

}  // namespace

void SchemaFollower::NotePoll(std::shared_ptr<const CapturedTables> poll) {
  // A stream that stays behind would never reach the newest.
  (oldest_ ? newest_ : oldest_) = std::move(poll);
}

std::shared_ptr<const CapturedTables> SchemaFollower::TakeReached(const Offset& streamed,
                                                                  const Offset* upcoming) {
  if (!oldest_) return nullptr;
  const Offset& end = oldest_->read_by;
  if (streamed < end && (upcoming == nullptr || *upcoming <= end)) return nullptr;
  has_compared_ = true;
  return std::exchange(oldest_, std::exchange(newest_, nullptr));
}

bool SchemaFollower::NeedsPoll(const SchemaPtr& shown, const Offset& at, const Now& now) {
  const TrackedTables& tracked = *now.subscription.tables();
  if (!Differs(shown, tracked) || DefinitionIn(tracked, shown->id) == nullptr) return false;
  const auto today = now.latest.tables.find(shown->id);
  return now.latest.read_after < at && today != now.latest.tables.end() &&
         !(today->second.definition &&
           schema::SameShape(*today->second.definition->schema, *shown));
}

std::optional<schema::Outcome> SchemaFollower::Compare(const CapturedTables& poll, const Now& now) {
  const TrackedTables& tracked = *now.subscription.tables();
  std::optional<schema::Edit> edit;
  const auto editing = [&]() -> schema::Edit& {
    // All the records so far are from before the DDL.
    const std::uint64_t boundary = std::max(now.progress.offset, poll.read_by).sequence + 1;
    return edit ? *edit
                : edit.emplace(pipeline_, now.subscription, poll, tracked,
                               Position{now.progress.generation, boundary});
  };
  for (const auto& [id, known] : tracked.definitions->tables) {
    const auto other = poll.others.find(id);
    const bool has_its_name = other != poll.others.end() && other->second == known.schema->name;
    if (has_its_name || poll.tables.contains(id) || tracked.state.IsFormer(id) ||
        IsNewerThan(id, poll.read_after)) {
      continue;
    }
    editing().Remove(id);
  }
  for (const auto& [id, table] : poll.tables) {
    const TableDefinition* known = DefinitionIn(tracked, id);
    const bool is_known = known != nullptr && table.definition && !known->unsent &&
                          !known->key_only && known->version == table.definition->version;
    if (is_known || !table.definition || !tracked.knows(id) || IsNewerThan(id, poll.read_after)) {
      continue;
    }
    editing().Define(*table.definition);
  }
  std::erase_if(reshaped_at_, [&](const auto& entry) { return entry.second <= poll.read_after; });
  std::erase_if(agreed_, [&](const auto& entry) { return !tracked.knows(entry.first); });
  if (!edit) return std::nullopt;
  return Finish(*std::move(edit), poll.read_after);
}

std::optional<schema::Outcome> SchemaFollower::Compare(const Batch& batch, const Now& now) {
  const TrackedTables& tracked = *now.subscription.tables();
  const auto& schemas = batch.changes->schemas();
  const auto is_sent = [&](const SchemaPtr& shown) {
    return !snapshot::IsPending(tracked, shown->id) && now.subscription.Selects(shown->name);
  };
  if (std::ranges::none_of(schemas,
                           [&](auto& one) { return Differs(one, tracked) && is_sent(one); })) {
    return std::nullopt;
  }
  schema::Edit edit(pipeline_, now.subscription, now.latest, tracked,
                    {now.progress.generation, batch.end.sequence});
  edit.RestoreAllColumns();
  std::map<TableId, const TableSchema*> last;
  Transaction::Cursor cursor(*batch.changes);
  for (std::uint64_t at = 0; const Change* change = cursor.Next(); ++at) {
    const SchemaPtr& shown = schemas[cursor.schema_index()];
    if (last[shown->id] == shown.get() || !is_sent(shown)) continue;
    const TableDefinition* known = edit.Find(shown->id);
    if (!ShowsColumns(*change, known)) continue;
    last[shown->id] = shown.get();
    if (!IsCurrent(known, *shown)) edit.Show(*shown, at);
  }
  return Finish(std::move(edit), batch.end);
}

std::optional<schema::Outcome> SchemaFollower::Compare(const TableSchemas& view, const Offset& end,
                                                       const Now& now) {
  const TrackedTables& tracked = *now.subscription.tables();
  const auto differs = [&](const auto& table) { return Differs(table.second, tracked); };
  if (std::ranges::none_of(view, differs)) return std::nullopt;
  schema::Edit edit(pipeline_, now.subscription, now.latest, tracked,
                    {now.progress.generation, std::max(now.progress.offset, end).sequence + 1});
  std::set<TableId> outdated;
  for (const auto& [id, shown] : view) {
    if (IsCurrent(edit.Find(id), *shown)) continue;
    IsNewerThan(id, end) ? void(outdated.insert(id)) : edit.Show(*shown);
  }
  schema::Outcome outcome = Finish(std::move(edit), end);
  outcome.restarted.merge(outdated);
  return outcome;
}

bool SchemaFollower::Differs(const SchemaPtr& shown, const TrackedTables& tracked) {
  const TableDefinition* known = DefinitionIn(tracked, shown->id);
  if (known == nullptr) return true;
  auto& agreed = agreed_[shown->id];
  if (agreed.first == shown && agreed.second == known->schema) return false;
  if (!IsCurrent(known, *shown)) return true;
  agreed = {shown, known->schema};
  return false;
}

bool SchemaFollower::IsNewerThan(TableId table, const Offset& offset) const {
  const auto found = reshaped_at_.find(table);
  return found != reshaped_at_.end() && found->second > offset;
}

schema::Outcome SchemaFollower::Finish(schema::Edit&& edit, const Offset& true_at) {
  schema::Outcome outcome = std::move(edit).Finish();
  for (const TableId id : outcome.reshaped) reshaped_at_[id] = true_at;
  return outcome;
}

}  // namespace vastcdc
