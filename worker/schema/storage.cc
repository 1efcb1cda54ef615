#include "worker/schema/storage.h"

#include <algorithm>
#include <ranges>

#include "common/spec/repairs.h"
#include "common/spec/sends_truncate.h"
#include "worker/subscription/causes.h"

namespace vastcdc::schema {
namespace {

// An archive keeps what is removed, so there is nothing to look for.
bool IsNeedless(const Pipeline& pipeline, const TableName& table, const Repair& repair) {
  using enum TableRule::Operation;
  const bool keeps_rows =
      IsArchive(RepairsFor(pipeline, table)) || !AllowsOperation(pipeline, table, kDelete);
  return repair.added.empty() && repair.changed.empty() && (!repair.removed || keeps_rows);
}

void Schedule(Outcome& outcome, const Pipeline& pipeline, TableId id, const TableName& name,
              const Repair& repair) {
  if (IsNeedless(pipeline, name, repair)) return;
  snapshot::ScheduleRepair(outcome.tables, id, repair);
  outcome.restarted.insert(id);
}

// The schema-change record for partitions that have come or gone.
void NotePartitions(Outcome& outcome, const Subscription& subscription,
                    const TableDefinition& definition, const Repair& repair) try {
  const Route route = subscription.Plan(*definition.schema);
  if (route.left_out_for()) return;
  const SchemaChange::Version version{route.plan(), definition.indexes};
  // The names and bounds of partitions can tell of the rows that a filter withholds.
  const std::string cause = route.filter().empty() ? repair.cause : "has other partitions";
  outcome.changes.push_back(
      {.before = version,
       .after = version,
       .note = fmt::format(
           "The table {}.{}", cause,
           repair.removed ? " Any row whose records have expired gets no DELETE." : "")});
} catch (const Error& error) {
  if (error.cause() != kRuleMismatch) throw;
}

// Nothing if the table's deferred repair covers this one.
std::optional<Repair> WidenDeferred(const SubscriptionState& state, TableId id,
                                    const Repair& repair) {
  const auto earlier = state.deferred.find(id);
  Repair merged = earlier != state.deferred.end() ? earlier->second : repair;
  merged.Merge(repair);
  if (earlier != state.deferred.end() && merged == earlier->second) return std::nullopt;
  return merged;
}

constexpr const char* kHiddenChanges = "may have changes that the server left out after DDL";

std::optional<Repair> RepairOfHiddenChanges(const TableStorage& before, const TableStorage& now,
                                            Horizon horizon) {
  if (before.database_version == 0 || now.database_version == 0 ||
      before.database_version == now.database_version) {
    return std::nullopt;
  }
  // They cannot be told from the effects of its own DDL, which the manifest may hold back.
  const bool is_altered = before.column_versions != now.column_versions;
  return Repair::Of(is_altered ? Repair::Trigger::kDdl : Repair::Trigger::kLoss, horizon,
                    kHiddenChanges);
}

}  // namespace

std::optional<Outcome> FollowStorage(const Subscription& subscription, const CapturedTables& poll,
                                     Horizon horizon) {
  const Pipeline& pipeline = subscription.pipeline();
  const TrackedTables& tracked = *subscription.tables();
  const auto& stored = tracked.definitions->storage;
  const auto is_news = [&](const auto& entry) {
    const auto before = stored.find(entry.first);
    return entry.second.storage && tracked.knows(entry.first) &&
           (before == stored.end() || before->second != *entry.second.storage);
  };
  const auto is_gone = [&](const auto& entry) { return !tracked.knows(entry.first); };
  if (std::ranges::none_of(poll.tables, is_news) && std::ranges::none_of(stored, is_gone)) {
    return std::nullopt;
  }
  Outcome outcome{tracked};
  TableDefinitions definitions = *tracked.definitions;
  std::erase_if(definitions.storage, is_gone);
  for (const auto& [id, table] : poll.tables | std::views::filter(is_news)) {
    TableStorage& now = definitions.storage[id] = *table.storage;
    if (!stored.contains(id)) continue;
    TableStorage before = stored.at(id);
    // The poll can be older than a partition that the stream has shown.
    std::erase_if(before.parts, [&](const auto& part) {
      return part.second.streamed_at > poll.read_after.sequence && now.parts.insert(part).second;
    });
    const Repair repair = poll.find_repair(id, before, table, horizon);
    Schedule(outcome, pipeline, id, table.name, repair);
    // Deferred, since an application can make a temporary table in every transaction.
    if (const auto hidden = RepairOfHiddenChanges(before, now, horizon)) {
      if (auto wider = WidenDeferred(tracked.state, id, *hidden))
        outcome.tables.state.deferred[id] = *std::move(wider);
    }
    const bool other_parts = !std::ranges::equal(before.parts | std::views::keys,
                                                 table.storage->parts | std::views::keys);
    if (other_parts && !repair.empty() && definitions.tables.contains(id)) {
      NotePartitions(outcome, subscription, definitions.tables.at(id), repair);
    }
  }
  outcome.tables.definitions = Shared(std::move(definitions));
  return outcome;
}

bool DdlHidesChanges(const TrackedTables& tracked, TableId table) {
  const auto storage = tracked.definitions->storage.find(table);
  return storage != tracked.definitions->storage.end() && storage->second.database_version != 0;
}

void RepairUnwatched(TrackedTables& tracked, const CapturedTables& poll, Horizon horizon) {
  for (const auto& [id, table] : poll.tables) {
    if (!tracked.knows(id) || !table.storage || table.storage->database_version == 0) continue;
    tracked.state.deferred[id] = Repair::Of(Repair::Trigger::kLoss, horizon, kHiddenChanges);
  }
}

std::optional<Outcome> FollowLog(const Subscription& subscription, const CapturedTables& poll,
                                 const std::map<TableId, Repair>& repairs) {
  if (repairs.empty()) return std::nullopt;
  const Pipeline& pipeline = subscription.pipeline();
  Outcome outcome{*subscription.tables()};
  for (const auto& [id, repair] : repairs) {
    if (outcome.tables.knows(id)) Schedule(outcome, pipeline, id, poll.tables.at(id).name, repair);
  }
  return outcome;
}

std::optional<Outcome> BeginDeferred(const TrackedTables& tracked,
                                     const std::set<TableId>& tables) {
  if (tables.empty()) return std::nullopt;
  Outcome outcome{.tables = tracked, .restarted = tables};
  for (const TableId id : tables) {
    Repair repair = tracked.state.deferred.at(id);
    // What the manifest has held back waits for a request.
    if (tracked.state.unrepaired.contains(id) && DdlHidesChanges(tracked, id)) {
      repair.trigger = Repair::Trigger::kDdl;
    }
    snapshot::ScheduleRepair(outcome.tables, id, repair);
    outcome.tables.state.deferred.erase(id);
  }
  return outcome;
}

std::optional<Outcome> FollowTraces(const Subscription& subscription, const CapturedTables& poll,
                                    const Batch& batch, Horizon horizon) {
  const Pipeline& pipeline = subscription.pipeline();
  const TrackedTables& tracked = *subscription.tables();
  std::optional<Outcome> outcome;
  const auto edited = [&]() -> Outcome& {
    return outcome ? *outcome : outcome.emplace(Outcome{tracked});
  };
  const auto schedule = [&](TableId id, const Repair& repair) {
    if (!tracked.knows(id) || snapshot::IsPending(tracked, id)) return;
    Schedule(edited(), pipeline, id, poll.tables.at(id).name, repair);
  };
  const auto note_unselected = [&](TableId id) {
    schedule(id, Repair::Of(Repair::Trigger::kLoss, horizon,
                            "was written to under a name that is not included"));
  };
  std::ranges::for_each(batch.unselected, note_unselected);
  for (const auto& schema : batch.changes->schemas()) {
    if (!subscription.Selects(schema->name)) {
      note_unselected(schema->id);
    } else if (batch.changes->truncated().contains(schema->id) &&
               !SendsTruncate(pipeline, schema->name)) {
      schedule(schema->id, {.removed = true, .cause = "has been truncated"});
    }
  }
  for (const auto& [id, repair] : batch.cascades) {
    if (!tracked.knows(id) || IsNeedless(pipeline, poll.tables.at(id).name, repair)) continue;
    // Also while its copy is pending: the copy's view can be older than the cascade.
    if (auto wider = WidenDeferred(tracked.state, id, repair))
      edited().tables.state.deferred[id] = *std::move(wider);
  }
  // A partition can come and go between two polls.
  std::optional<TableDefinitions> definitions;
  for (const auto& [id, part] : batch.partitions) {
    const auto storage = tracked.definitions->storage.find(id);
    if (storage == tracked.definitions->storage.end() || storage->second.parts.contains(part))
      continue;
    if (poll.read_after >= batch.end) {
      schedule(id, {.removed = true, .cause = "has lost a partition"});
      continue;
    }
    if (!definitions) definitions = *tracked.definitions;
    definitions->storage.at(id).parts[part] = {.file = part, .streamed_at = batch.end.sequence};
  }
  if (definitions) edited().tables.definitions = Shared(*std::move(definitions));
  return outcome;
}

}  // namespace vastcdc::schema
