#include "worker/schema/edit.h"

#include <algorithm>
#include <limits>

#include "common/base/log.h"
#include "common/spec/repairs.h"
#include "common/spec/sends_truncate.h"
#include "common/spec/subscriptions.h"
#include "worker/schema/column_numbers.h"
#include "worker/subscription/causes.h"

namespace vastcdc::schema {
namespace {

// Indexes follow the columns that have got other numbers.
std::vector<TableIndex> RenumberIndexes(const TableDefinition& known,
                                        const TableSchema& renumbered) {
  std::vector<TableIndex> indexes = known.indexes;
  for (TableIndex& index : indexes) {
    for (std::int32_t& number : index.columns) {
      const Column* column = FindColumn(*known.schema, number);
      if (column == nullptr) continue;
      number = renumbered.columns[column - known.schema->columns.data()].number;
    }
  }
  return indexes;
}

using enum TableRule::Operation;
using Kind = SchemaChange::Kind;
using snapshot::DestinationOf;

SchemaPtr Share(TableSchema schema) {
  return std::make_shared<const TableSchema>(std::move(schema));
}

SchemaPtr WithoutDefaults(TableSchema schema) {
  for (Column& column : schema.columns) column.default_sql.clear();
  return Share(std::move(schema));
}

void NoteFormerColumns(const TableDefinition& known, TableDefinition& next) {
  next.former_columns = known.former_columns;
  for (const Column& column : known.schema->columns) next.former_columns.insert(column.name);
  for (const Column& column : next.schema->columns) next.former_columns.erase(column.name);
}

}  // namespace

Edit::Edit(const Pipeline& pipeline, const Subscription& subscription, const CapturedTables& today,
           TrackedTables tracked, Position boundary)
    : pipeline_(pipeline),
      subscription_(subscription),
      today_(today),
      boundary_(boundary),
      sends_ddl_(SendsDdl(pipeline.kafka)),
      outcome_{std::move(tracked)},
      definitions_(*tracked_.definitions) {
  for (const auto& [id, table] : definitions_.tables) {
    if (tracked_.state.IsFormer(id)) NoteFormer(id);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each table in a chain of renames.
void Edit::Define(TableDefinition next) {
  const TableId id = next.schema->id;
  const std::optional<Route> route = TryToPlan(*next.schema);
  if (!route) return;
  const Destination destination = DestinationOf(pipeline_, next.schema->name);
  RestoreColumns(next);
  const TableDefinition* known = Find(id);
  if (known == nullptr || known->schema->name != next.schema->name) Vacate(destination, id);
  if (known == nullptr) {
    Create(next, *route);
  } else {
    if (holders_ && !set_aside_.contains(id)) {
      holders_->erase(DestinationOf(pipeline_, known->schema->name));
    }
    Alter(*known, next, *route);
  }
  if (holders_) (*holders_)[destination] = id;
  // A default can be the value of every row, and definitions are stored.
  if (HidesAny(pipeline_)) next.schema = WithoutDefaults(*next.schema);
  definitions_.tables[id] = std::move(next);
}

void Edit::Show(const TableSchema& shown, std::uint64_t at) {
  at_ = at;
  const TableDefinition* known = Find(shown.id);
  const CapturedTable* today = Today(shown.id);
  const TableDefinition* latest = today != nullptr ? today->definition.get() : nullptr;
  const bool is_whole = known != nullptr && !known->key_only;
  if (!is_whole && latest != nullptr && SameShape(shown, *latest->schema)) return Define(*latest);
  TableDefinition next{Share(Numbered(shown, is_whole ? known->schema.get() : nullptr,
                                      latest != nullptr ? latest->schema.get() : nullptr))};
  if (is_whole) {
    next.indexes = known->indexes;
    next.version = known->version;
  }
  Define(std::move(next));
}

void Edit::Remove(TableId id) {
  const TableDefinition known = std::move(definitions_.tables.extract(id).mapped());
  const TableName& name = known.schema->name;
  if (holders_) holders_->erase(DestinationOf(pipeline_, name));
  outcome_.reshaped.insert(id);
  outcome_.restarted.insert(id);
  const std::optional<Route> route = TryToPlan(*known.schema);
  if (!route || !Selects(pipeline_, name)) return;
  Emit({.kind = Kind::kDrop,
        .before = {{route->plan(), known.indexes}},
        .note = sends_ddl_ ? "" : "Any row whose records have expired gets no DELETE."});
  if (!sends_ddl_) Retire(known, "has been dropped or renamed");
  if (!tracked_.knows(id)) return;
  // It is captured again by now.
  snapshot::ScheduleRepair(tracked_, id,
                           Repair::Of(Repair::Trigger::kLoss, 0, "has returned to the stream"));
}

void Edit::RestoreAllColumns() {
  for (auto& [id, known] : definitions_.tables) {
    const CapturedTable* today = known.key_only ? Today(id) : nullptr;
    if (today == nullptr || !today->definition) continue;
    RestoreColumns(*today->definition);
    if (HidesAny(pipeline_)) known.schema = WithoutDefaults(*known.schema);
  }
}

const TableDefinition* Edit::Find(TableId id) const {
  const auto found = definitions_.tables.find(id);
  return found == definitions_.tables.end() ? nullptr : &found->second;
}

Outcome Edit::Finish() && {
  tracked_.definitions = Shared(std::move(definitions_));
  return std::move(outcome_);
}

std::optional<Route> Edit::TryToPlan(const TableSchema& schema) const {
  try {
    Route route = subscription_.Plan(schema);
    if (!route.left_out_for()) return route;
  } catch (const Error& error) {
    if (error.cause() != kRuleMismatch) throw;  // The table's next row will report it.
  }
  return std::nullopt;
}

std::map<Edit::Destination, TableId>& Edit::holders() {
  if (holders_) return *holders_;
  holders_.emplace();
  for (const auto& [id, table] : definitions_.tables) {
    if (formers_.contains(id)) continue;
    holders_->emplace(DestinationOf(pipeline_, table.schema->name), id);
  }
  return *holders_;
}

bool Edit::Allows(const TableName& table, TableRule::Operation operation) const {
  return RepairsFor(pipeline_, table).contains(operation) &&
         AllowsOperation(pipeline_, table, operation);
}

const CapturedTable* Edit::Today(TableId id) const {
  const auto found = today_.tables.find(id);
  return found == today_.tables.end() ? nullptr : &found->second;
}

void Edit::RestoreColumns(const TableDefinition& later) {
  const auto found = definitions_.tables.find(later.schema->id);
  if (found == definitions_.tables.end() || !found->second.key_only) return;
  TableDefinition& known = found->second;
  if (known.columns_digest != DigestOfColumns(*later.schema)) return;
  TableSchema whole = *later.schema;
  whole.name = known.schema->name;
  known = {.schema = Share(std::move(whole)),
           .indexes = later.indexes,
           .former_columns = std::move(known.former_columns),
           .unsent = known.unsent};
}

// NOLINTNEXTLINE(misc-no-recursion): as above.
void Edit::Vacate(const Destination& destination, TableId claimant) {
  const auto held = [&] { return holders().contains(destination); };
  if (!held() || holders().at(destination) == claimant) return;
  const TableId holder = holders().at(destination);
  const CapturedTable* today = Today(holder);
  if (today != nullptr && today->definition) RestoreColumns(*today->definition);
  const TableDefinition known = definitions_.tables.at(holder);
  if (claimants_.contains(holder)) {
    if (const std::optional<Route> route = TryToPlan(*known.schema)) {
      Emit({.kind = Kind::kSetAside, .before = {{route->plan(), known.indexes}}});
    }
    if (!sends_ddl_) Retire(known, "has been dropped or renamed");
    set_aside_.insert(holder);
    holders().erase(destination);
    return;
  }
  if (today != nullptr && DestinationOf(pipeline_, today->name) != destination) {
    // Rows with its old columns may be yet to come, so only its name moves on.
    TableSchema renamed = *known.schema;
    renamed.name = today->name;
    claimants_.insert(claimant);
    Define({Share(std::move(renamed)), known.indexes, 0, {}, known.key_only});
    claimants_.erase(claimant);
  }
  if (held()) Remove(holders().at(destination));
}

void Edit::Create(const TableDefinition& next, const Route& route) {
  const TableId id = next.schema->id;
  const TableSnapshot* snapshot = snapshot::FindSnapshot(tracked_, id);
  const bool is_new = !tracked_.knows(id) || (Today(id) != nullptr && Today(id)->created_at) ||
                      (snapshot != nullptr && snapshot->pending() && snapshot->optional);
  Emit({.kind = is_new ? Kind::kCreate : Kind::kExisting,
        .after = {{route.plan(), next.indexes}},
        .gets_rows = is_new || snapshot != nullptr});
  outcome_.reshaped.insert(id);
  // If it is not tracked, it is gone again, and will be a former table too.
  if (!tracked_.knows(id) || !TakeOverFormerRows(route.plan())) return;
  snapshot::ScheduleResync(
      tracked_, id, Repair::Of(Repair::Trigger::kDdl, 0, "has taken the name of another table"));
  outcome_.restarted.insert(id);
}

void Edit::Alter(const TableDefinition& known, TableDefinition& next, const Route& route) {
  const TableId id = next.schema->id;
  const TableName& name = next.schema->name;
  NoteFormerColumns(known, next);
  const bool was_set_aside = set_aside_.erase(id) > 0;
  TableSchema earlier = *known.schema;
  const std::set<std::int32_t> replaced = MatchByName(earlier, *next.schema);
  const std::vector<TableIndex> indexes = RenumberIndexes(known, earlier);
  const std::optional<Route> was = TryToPlan(earlier);
  SchemaChange change{.after = {{route.plan(), next.indexes}}, .was_set_aside = was_set_aside};
  if (known.unsent && was && !known.key_only) {
    Emit({.kind = Kind::kExisting, .after = {{was->plan(), indexes}}});
  }
  ColumnEffect effect;
  if (was) {
    effect = EffectOf({earlier, *was}, {*next.schema, route}, replaced, known.former_columns,
                      pipeline_.kafka);
    change.before = {was->plan(), indexes};
  }
  if (!was || known.key_only) {
    log::Warn("DefinitionUnknown: {} may have other columns than before, which are not known",
              name.ToString());
    effect.repair = {.changed = RowScope::All(), .cause = "may have other columns"};
    change.before.reset();
  } else if (std::string text = DescribeColumnChange(earlier, *next.schema); !text.empty()) {
    outcome_.column_changes.push_back(std::move(text));
  }
  const bool reshaped = !SameShape(earlier, *next.schema);
  if (!reshaped && effect.repair.empty() && known.indexes == next.indexes) return;
  if (reshaped) outcome_.reshaped.insert(id);
  if (reshaped || !effect.repair.empty()) outcome_.restarted.insert(id);
  if (const CapturedTable* today = Today(id); today != nullptr && today->definition) {
    for (const Column& column : today->definition->schema->columns) {
      if (column.not_null || today->filled_columns.contains(column.name)) {
        change.filled.insert(column.number);
      }
    }
  }
  EmitAndRepair(known, *next.schema, route, std::move(change), std::move(effect));
}

void Edit::EmitAndRepair(const TableDefinition& known, const TableSchema& next, const Route& route,
                         SchemaChange change, ColumnEffect effect) {
  const TableId id = next.id;
  const TableName& name = next.name;
  const bool was_set_aside = change.was_set_aside;
  // Without a key, the columns are what tells rows apart. Rows that differ cannot be found by
  // others.
  const bool differs = !effect.repair.empty() || tracked_.state.FindRepair(id) != nullptr;
  if (route.plan().identity.empty() && effect.loses_name && differs) {
    effect.new_key = effect.unsafe_to_alter = true;
  }
  const bool moved = DestinationOf(pipeline_, known.schema->name) != DestinationOf(pipeline_, name);
  const bool replaces_rows = Allows(name, kDelete) && Allows(name, kInsert);
  change.empties = sends_ddl_ && change.before && (moved || effect.unsafe_to_alter) &&
                   replaces_rows && route.Sends(Operation::kTruncate);
  const bool empties = change.empties;
  Emit(std::move(change));
  if (!sends_ddl_ && !was_set_aside && (moved || (effect.new_key && replaces_rows))) {
    Retire(known, moved ? "has been dropped or renamed" : "has another key");
  }
  if (!tracked_.knows(id)) return;
  if (effect.new_key) effect.repair.Merge({.added = RowScope::All(), .cause = "has another key"});
  if (empties || (moved && !sends_ddl_)) return RepairMoved(route);
  if (moved) tracked_.state.renamed.insert(id);  // Consumers have taken the rows along.
  if (!effect.repair.empty()) snapshot::ScheduleRepair(tracked_, id, effect.repair);
}

// For a table whose topic has none of its rows, as far as consumers can tell.
void Edit::RepairMoved(const Route& route) {
  const TablePlan& plan = route.plan();
  const TableId id = plan.schema->id;
  SubscriptionState& state = tracked_.state;
  state.changes_only.erase(id);
  state.renamed.erase(id);
  const bool has_rows = TakeOverFormerRows(plan);
  // Without a key, a copy would repeat the rows that are streamed before it begins.
  const bool can_copy = snapshot::IsPending(tracked_, id) ||
                        (!plan.identity.empty() && Allows(plan.source_name, kInsert));
  if (!has_rows && can_copy) {
    state.unrepaired.erase(id);
    return snapshot::ScheduleCopy(tracked_, id, /*optional=*/true);
  }
  Repair repair = Repair::Of(Repair::Trigger::kDdl, 0, "has been renamed or altered");
  repair.removed = has_rows;
  snapshot::ScheduleResync(tracked_, id, repair);
}

void Edit::Retire(const TableDefinition& definition, const std::string& cause) {
  const TableId id = definition.schema->id;
  const TableName& name = definition.schema->name;
  const bool is_archive = !RepairsFor(pipeline_, name).empty() && !Allows(name, kDelete);
  if (is_archive || snapshot::IsPending(tracked_, id)) return;
  // Sources give out their ids from the other end.
  TableSchema schema = *definition.schema;
  schema.id = formers_.empty() ? std::numeric_limits<TableId>::max() : *formers_.begin();
  while (Find(schema.id) != nullptr || tracked_.knows(schema.id)) --schema.id;
  const TableId former = schema.id;
  definitions_.tables[former] = {.schema = Share(std::move(schema)),
                                 .key_only = definition.key_only};
  if (tracked_.names.contains(id)) tracked_.names[former] = tracked_.names.at(id);
  const Position::Text boundary = Position{boundary_.generation, boundary_.sequence,
                                           std::numeric_limits<TableId>::max() - former}
                                      .ToText();
  snapshot::ScheduleResync(
      tracked_, former,
      {.removed = true, .former = FormerTable{{boundary.begin(), boundary.end()}}, .cause = cause});
  NoteFormer(former);
  outcome_.restarted.insert(former);
}

void Edit::NoteFormer(TableId id) {
  formers_.insert(id);
  formers_by_age_[DestinationOf(pipeline_, Find(id)->schema->name)].emplace(
      tracked_.state.FindRepair(id)->former->boundary, id);
}

bool Edit::TakeOverFormerRows(const TablePlan& plan) {
  SubscriptionState& state = tracked_.state;
  std::map<std::string, TableId>& by_age = formers_by_age_[{plan.topic, plan.schema->name}];
  if (by_age.empty()) return false;
  // Under the same key, the new table's resync deletes what it must, and no more.
  const TableId latest = by_age.rbegin()->second;
  const std::optional<Route> route = TryToPlan(*Find(latest)->schema);
  const TableSnapshot* deletes = snapshot::FindSnapshot(tracked_, latest);
  const bool has_begun = deletes != nullptr && deletes->rows > 0;
  const auto has_same_rows = [&](const TablePlan& former) {
    return SameKey(former, plan, pipeline_.kafka) &&
           (!plan.identity.empty() ||
            std::ranges::equal(former.schema->columns, plan.schema->columns, {}, &Column::name,
                               &Column::name));
  };
  if (route && !has_begun && has_same_rows(route->plan())) {
    formers_.erase(latest);
    by_age.erase(std::prev(by_age.end()));
    definitions_.tables.erase(latest);
    tracked_.names.erase(latest);
    state.snapshots.erase(latest);
    state.unrepaired.erase(latest);
    outcome_.restarted.insert(latest);
  }
  return true;
}

void Edit::Emit(SchemaChange change) {
  change.at = at_;
  outcome_.changes.push_back(std::move(change));
}

}  // namespace vastcdc::schema
