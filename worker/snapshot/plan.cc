#include "worker/snapshot/plan.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/names.h"
#include "worker/snapshot/causes.h"
#include "worker/subscription/hiding.h"

namespace vastcdc::snapshot {
namespace {

using enum Repair::Trigger;

std::set<TableId> TablesOfRequest(const RequestSpec& request, const TrackedTables& tracked,
                                  const CapturedTables& captured) {
  std::map<TableId, const TableName*> names;
  for (const auto& [id, table] : captured.tables) names[id] = &table.name;
  for (const auto& [id, table] : tracked.definitions->tables) {
    const bool is_resync = request.action == RequestSpec::Action::kResync;
    if (is_resync && tracked.subscription().IsFormer(id)) names[id] = &table.schema->name;
  }
  std::set<TableId> ids;
  for (const auto& [id, name] : names) {
    if (request.tables.empty()) ids.insert(id);
  }
  for (const TablePattern& pattern : request.tables) {
    bool matched = false;
    for (const auto& [id, name] : names) {
      if (!pattern.Matches(*name)) continue;
      matched = true;
      ids.insert(id);
    }
    if (!matched) {
      throw Error(kRequestMatchesNothing, "no table of the pipeline matches {}", pattern.text());
    }
  }
  return ids;
}

bool IsLeftOut(const TrackedTables& tracked, TableId id) {
  const auto history = tracked.names.find(id);
  return history != tracked.names.end() && !history->second.admitted();
}

void ForgetTables(TrackedTables& tracked, const std::predicate<TableId> auto& is_gone) {
  SubscriptionState& state = tracked.subscription();
  const auto by_key = [&](const auto& entry) {
    return is_gone(entry.first) && !state.IsFormer(entry.first);
  };
  std::erase_if(tracked.fingerprints, by_key);
  std::erase_if(state.snapshots, by_key);
  std::erase_if(state.unrepaired, by_key);
  std::erase_if(state.deferred, by_key);
  // A table can return while it has a definition.
  const auto is_gone_for_good = [&](TableId id) {
    return is_gone(id) && !tracked.definitions->tables.contains(id);
  };
  std::erase_if(state.changes_only, [&](const auto& one) { return is_gone_for_good(one.first); });
  std::erase_if(state.renamed, is_gone_for_good);
}

// In a topic that several tables share, records say nothing of any one of them.
InUse ByItsOwnTopic(const InUse& in_use, const Pipeline& pipeline, const CapturedTables& captured) {
  if (!in_use) return [](const TableName&) { return false; };
  std::map<std::string, int> tables;
  for (const auto& [id, table] : captured.tables) ++tables[TopicFor(pipeline, table.name)];
  return [&, tables = std::move(tables)](const TableName& table) {
    return tables.at(TopicFor(pipeline, table)) == 1 && in_use(table);
  };
}

void TakeInTable(TrackedTables& tracked, const Pipeline& pipeline, TableId id,
                 const CapturedTables& captured, const Offset& delivered, const InUse& in_use) {
  const CapturedTable& table = captured.tables.at(id);
  SubscriptionState& state = tracked.subscription();
  const auto& definitions = tracked.definitions->tables;
  if (definitions.contains(id)) {
    if (pipeline.snapshot.initial) state.changes_only.erase(id);
    return ScheduleResync(tracked, id, Repair::Of(kLoss, 0, "has returned to the stream"));
  }
  if (table.created_at && *table.created_at > delivered) return;
  if (pipeline.snapshot.initial || !table.asked_for) {
    // A table that was created later had rows before it was published, which only a copy has.
    state.snapshots[id] = {.optional = !table.asked_for};
  } else {
    state.changes_only[id] = captured.horizon;
  }
  if ((table.asked_for || definitions.empty()) && in_use(table.name)) {
    ScheduleResync(tracked, id, Repair::Of(kLoss, 0, "has come to a topic that has records"));
  }
}

// True unless it was known already.
bool RepairMissedChanges(TrackedTables& tracked, TableId id, Horizon since) {
  const TableSnapshot* snapshot = FindSnapshot(tracked, id);
  const std::optional<TableSnapshot> before =
      snapshot != nullptr ? std::optional(*snapshot) : std::nullopt;
  ScheduleRepair(tracked, id, Repair::Of(kLoss, since, "may have been out of the stream"));
  return before != *FindSnapshot(tracked, id);
}

void Reset(TrackedTables& tracked) {
  auto& snapshots = tracked.subscription().snapshots;
  for (auto& [id, snapshot] : snapshots) {
    if (snapshot.kind == TableSnapshot::Kind::kResyncForCopy) snapshot = {snapshot.phase};
    snapshot.repair.reset();
  }
  std::erase_if(snapshots, [](const auto& entry) { return entry.second.is_resync(); });
  tracked.subscription().unrepaired.clear();
  tracked.subscription().deferred.clear();
  tracked.definitions = Shared(TableDefinitions{.catalog = tracked.definitions->catalog});
}

}  // namespace

TrackedTables FirstTables(const SnapshotSpec& spec, const CapturedTables& captured,
                          const InUse& in_use) {
  using enum TableSnapshot::Phase;
  TrackedTables tracked;
  for (const auto& [id, table] : captured.tables) {
    tracked.fingerprints[id] = table.fingerprint;
    if (!spec.initial) {
      tracked.subscription().changes_only[id] = captured.horizon;
      continue;
    }
    // The records may be ours, from before a checkpoint was deleted. Then a dropped delete would
    // leave its row behind for good.
    tracked.subscription().snapshots[id] = {table.has_key && in_use(table.name) ? kRunning
                                                                                : kPending};
  }
  return tracked;
}

TrackedTables AdoptTables(const SnapshotSpec& spec, const CapturedTables& captured,
                          const InUse& in_use, const std::map<TableId, NameHistory>* names) {
  TrackedTables tracked = FirstTables(spec, captured, [](const TableName&) { return false; });
  std::erase_if(tracked.subscription().snapshots,
                [&](const auto& entry) { return in_use(captured.tables.at(entry.first).name); });
  if (names != nullptr) tracked.names = CarryNames(*names, captured);
  ForgetTables(tracked, [&](TableId id) { return IsLeftOut(tracked, id); });
  return tracked;
}

std::optional<Error> FollowTables(TrackedTables& tracked, const Pipeline& pipeline,
                                  const CapturedTables& captured, const Progress& delivered,
                                  const InUse& in_use) {
  if (captured.catalog && *captured.catalog != tracked.definitions->catalog) {
    TableDefinitions definitions = *tracked.definitions;
    definitions.catalog = *captured.catalog;
    tracked.definitions = Shared(std::move(definitions));
  }
  ForgetTables(tracked, [&](TableId id) { return !captured.tables.contains(id); });
  for (const auto& [id, table] : captured.tables) {
    // Under rules that hide columns, a table that nobody asked for must be admitted first.
    if (!tracked.knows(id) && !table.asked_for && captured.names.contains(id)) {
      tracked.names.try_emplace(id);
    }
  }
  FollowNames(tracked.names, pipeline.tables.rules, captured, delivered.offset,
              *tracked.definitions);
  for (auto& [id, since] : tracked.subscription().changes_only) {
    if (since == 0) since = captured.horizon;  // Version 1 stored none.
  }

  const InUse has_records = ByItsOwnTopic(in_use, pipeline, captured);
  std::vector<std::string> republished;
  for (const auto& [id, table] : captured.tables) {
    if (IsLeftOut(tracked, id)) continue;
    if (!tracked.knows(id)) {
      TakeInTable(tracked, pipeline, id, captured, delivered.offset, has_records);
    }
    const Fingerprint before = std::exchange(tracked.fingerprints[id], table.fingerprint);
    // An edit of the publication can also bring rows that are old.
    const bool edited = HasChanged(before, table.fingerprint);
    if (!edited && !table.misses_changes) continue;
    if (RepairMissedChanges(tracked, id, edited ? 0 : delivered.horizon) || edited) {
      republished.push_back(table.name.ToString());
    }
  }
  if (republished.empty()) return std::nullopt;
  return Error(kTableRepublished, "{} was or may have been out of the stream for a while",
               Join(republished, ", "));
}

void RepairAll(TrackedTables& tracked, const Repair& repair, const CapturedTables& captured,
               const InUse& in_use) {
  for (const auto& [id, table] : captured.tables) {
    if (IsLeftOut(tracked, id)) continue;
    (IsPending(tracked, id) && in_use(table.name) ? ScheduleResync : ScheduleRepair)(tracked, id,
                                                                                     repair);
  }
}

std::optional<Error> RefillTopics(TrackedTables& tracked, const Pipeline& pipeline,
                                  const CapturedTables& captured,
                                  const std::set<std::string>& topics) {
  if (topics.empty()) return std::nullopt;
  Repair repair = Repair::Of(kLoss, 0, "has a topic that was deleted or has lost records");
  repair.topic_lost = true;
  TableDefinitions definitions = *tracked.definitions;
  std::set<std::string> refilled;
  for (const auto& [id, table] : captured.tables) {
    const std::string topic = TopicFor(pipeline, table.name);
    if (!topics.contains(topic) || IsLeftOut(tracked, id)) continue;
    ScheduleRepair(tracked, id, repair);
    if (definitions.tables.contains(id)) definitions.tables.at(id).unsent = true;
    refilled.insert(topic);
  }
  tracked.definitions = Shared(std::move(definitions));
  if (refilled.empty()) return std::nullopt;
  return Error(kTopicLost, "the topic {} was deleted, or has lost records that it had acknowledged",
               Join(std::vector(refilled.begin(), refilled.end()), ", "));
}

void ResyncKeylessCopies(TrackedTables& tracked, const CapturedTables& captured) {
  for (const auto& [id, table] : captured.tables) {
    const TableSnapshot* copy = FindSnapshot(tracked, id);
    if (table.has_key || copy == nullptr || copy->pending() || copy->is_resync()) continue;
    ScheduleResync(tracked, id,
                   {.trigger = kLoss, .cause = "has no key, and its copy was interrupted"});
  }
}

void ApplyRequest(TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured, const InUse& in_use) {
  if (request.action == RequestSpec::Action::kReset) return Reset(tracked);
  for (const TableId id : TablesOfRequest(request, tracked, captured)) {
    if (IsLeftOut(tracked, id)) continue;
    if (request.action == RequestSpec::Action::kSnapshot) {
      ScheduleRequestedCopy(tracked, id);
    } else if (!IsPending(tracked, id) || in_use(captured.tables.at(id).name)) {
      ScheduleResync(tracked, id, Repair::Of(kRequest, 0, "is to be resynced on request"));
    }
  }
}

}  // namespace vastcdc::snapshot
