#include "worker/snapshot/plan.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/names.h"
#include "worker/snapshot/causes.h"
#include "worker/subscription/filter_plan.h"
#include "worker/subscription/hiding.h"

namespace vastcdc::snapshot {
namespace {

using enum Repair::Trigger;

std::map<TableId, const TableName*> TablesOfRequest(const RequestSpec& request,
                                                    const TrackedTables& tracked,
                                                    const CapturedTables& captured) {
  std::map<TableId, const TableName*> names;
  for (const auto& [id, table] : captured.tables) names[id] = &table.name;
  for (const auto& [id, table] : tracked.definitions->tables) {
    const bool is_resync = request.action == RequestSpec::Action::kResync;
    if (is_resync && tracked.state.IsFormer(id)) names[id] = &table.schema->name;
  }
  const TableSelection narrowed{request.tables};
  std::erase_if(names, [&](const auto& table) {
    return !request.tables.empty() && !narrowed.Selects(*table.second);
  });
  return names;
}

bool IsLeftOut(const TrackedTables& tracked, TableId id) {
  const auto history = tracked.names.find(id);
  return history != tracked.names.end() && !history->second.admitted();
}

void ForgetTables(TrackedTables& tracked, const std::predicate<TableId> auto& is_gone) {
  SubscriptionState& state = tracked.state;
  const auto by_key = [&](const auto& entry) {
    return is_gone(entry.first) && !state.IsFormer(entry.first);
  };
  std::erase_if(tracked.fingerprints, by_key);
  std::erase_if(state.snapshots, by_key);
  std::erase_if(state.unrepaired, by_key);
  std::erase_if(state.deferred, by_key);
  std::erase_if(state.refiltered, is_gone);
  // A table can return while it has a definition.
  const auto is_gone_for_good = [&](TableId id) {
    return is_gone(id) && !tracked.definitions->tables.contains(id);
  };
  std::erase_if(state.filters, [&](const auto& one) { return is_gone_for_good(one.first); });
  std::erase_if(state.changes_only, [&](const auto& one) { return is_gone_for_good(one.first); });
  for (auto* ids : {&state.renamed, &state.filtered, &state.redacted})
    std::erase_if(*ids, is_gone_for_good);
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
  SubscriptionState& state = tracked.state;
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

// For a table that has been taken in. A new one has no filter stored, and its first snapshot
// serves.
void FollowFilter(TrackedTables& tracked, const Pipeline& pipeline, TableId id,
                  const TableName& name, bool is_new) {
  const NameHistory* history = tracked.names.contains(id) ? &tracked.names.at(id) : nullptr;
  const TableRules rules(pipeline, name, history);
  const auto note = [&](std::set<TableId>& ids, bool holds) {
    holds ? void(ids.insert(id)) : void(ids.erase(id));
  };
  note(tracked.state.filtered, FiltersRows(rules.own_hiding()));
  note(tracked.state.redacted, HidesColumns(rules.own_hiding()));
  const std::uint32_t digest = rules.FilterDigest();
  auto& filters = tracked.state.filters;
  if (digest == (filters.contains(id) ? filters.at(id) : 0)) return;
  digest == 0 ? void(filters.erase(id)) : void(filters[id] = digest);
  if (!is_new) ScheduleRepair(tracked, id, Repair::Of(kLoss, 0, "has another row filter"));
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
  auto& snapshots = tracked.state.snapshots;
  for (auto& [id, snapshot] : snapshots) {
    if (snapshot.kind == TableSnapshot::Kind::kResyncForCopy) snapshot = {snapshot.phase};
    snapshot.repair.reset();
  }
  std::erase_if(snapshots, [](const auto& entry) { return entry.second.is_resync(); });
  tracked.state.unrepaired.clear();
  tracked.state.deferred.clear();
  tracked.state.refiltered.clear();
  tracked.definitions = Shared(TableDefinitions{.catalog = tracked.definitions->catalog});
}

void AwaitAdmission(TrackedTables& tracked, const CapturedTables& captured) {
  const std::optional<TableSelection>& earlier = tracked.state.selection;
  for (const auto& [id, table] : captured.tables) {
    if (tracked.knows(id) || !captured.names.contains(id)) continue;
    // Under rules that hide values, a table that nobody asked for must be admitted first. An edit
    // of the top level asks for nothing on a subscription's behalf.
    if (!table.asked_for || (earlier && earlier->Selects(table.name))) {
      tracked.names.try_emplace(id);
    }
  }
}

}  // namespace

TrackedTables FirstTables(const SnapshotSpec& spec, const CapturedTables& captured,
                          const InUse& in_use) {
  using enum TableSnapshot::Phase;
  TrackedTables tracked;
  for (const auto& [id, table] : captured.tables) {
    tracked.fingerprints[id] = table.fingerprint;
    if (!spec.initial) {
      tracked.state.changes_only[id] = captured.horizon;
      continue;
    }
    // The records may be ours, from before a checkpoint was deleted. Then a dropped delete would
    // leave its row behind for good.
    tracked.state.snapshots[id] = {table.has_key && in_use(table.name) ? kRunning : kPending};
  }
  return tracked;
}

TrackedTables AdoptTables(const SnapshotSpec& spec, const CapturedTables& captured,
                          const InUse& in_use, const std::map<TableId, NameHistory>* names) {
  TrackedTables tracked = FirstTables(spec, captured, [](const TableName&) { return false; });
  std::erase_if(tracked.state.snapshots,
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
  AwaitAdmission(tracked, captured);
  FollowNames(tracked.names, pipeline.tables.rules, captured, delivered.offset,
              *tracked.definitions, TopRules(pipeline));
  if (!pipeline.subscription.is_default())
    InheritNames(tracked.names, delivered.tables->names, captured);
  for (auto& [id, since] : tracked.state.changes_only) {
    if (since == 0) since = captured.horizon;  // Version 1 stored none.
  }

  const InUse has_records = ByItsOwnTopic(in_use, pipeline, captured);
  std::vector<std::string> republished;
  for (const auto& [id, table] : captured.tables) {
    if (IsLeftOut(tracked, id)) continue;
    const bool is_new = !tracked.knows(id);
    if (is_new) TakeInTable(tracked, pipeline, id, captured, delivered.offset, has_records);
    FollowFilter(tracked, pipeline, id, table.name, is_new);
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

void NoteFilters(TrackedTables& tracked, const Pipeline& pipeline, const CapturedTables& captured) {
  for (const auto& [id, table] : captured.tables) {
    if (tracked.knows(id)) FollowFilter(tracked, pipeline, id, table.name, /*is_new=*/true);
  }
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

void DropReplayOfRefiltered(TrackedTables& tracked, const TrackedTables& before) {
  const auto filter_in = [](const TrackedTables& tables, TableId id) {
    return tables.state.filters.contains(id) ? tables.state.filters.at(id) : 0;
  };
  for (const auto& [id, snapshot] : tracked.state.snapshots) {
    if (before.knows(id) && snapshot.repair && filter_in(before, id) != filter_in(tracked, id))
      tracked.state.refiltered.insert(id);
  }
}

void ResyncKeylessCopies(TrackedTables& tracked, const CapturedTables& captured) {
  for (const auto& [id, table] : captured.tables) {
    const TableSnapshot* copy = FindSnapshot(tracked, id);
    if (table.has_key || copy == nullptr || copy->pending() || copy->is_resync()) continue;
    ScheduleResync(tracked, id,
                   {.trigger = kLoss, .cause = "has no key, and its copy was interrupted"});
  }
}

void CheckRequest(const TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured) {
  const std::map<TableId, const TableName*> tables = TablesOfRequest(request, tracked, captured);
  for (const TablePattern& pattern : request.tables) {
    if (std::ranges::none_of(tables,
                             [&](const auto& table) { return pattern.Matches(*table.second); })) {
      throw Error(kRequestMatchesNothing, "no table of the pipeline matches {}", pattern.text());
    }
  }
  for (const auto& [id, table] : captured.tables) {
    if (tables.contains(id) && table.definition)
      std::ignore = PlanRequestFilter(request.where, *table.definition->schema);
  }
}

void ApplyRequest(TrackedTables& tracked, const RequestSpec& request,
                  const CapturedTables& captured, const InUse& in_use) {
  if (request.action == RequestSpec::Action::kReset) return Reset(tracked);
  for (const auto& [id, name] : TablesOfRequest(request, tracked, captured)) {
    if (IsLeftOut(tracked, id)) continue;
    if (request.action == RequestSpec::Action::kSnapshot) {
      ScheduleRequestedCopy(tracked, id, request.where);
    } else if (!IsPending(tracked, id) || in_use(captured.tables.at(id).name)) {
      ScheduleResync(tracked, id, Repair::Of(kRequest, 0, "is to be resynced on request"));
    }
  }
}

}  // namespace vastcdc::snapshot
