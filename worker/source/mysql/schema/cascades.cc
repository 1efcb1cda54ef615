#include "worker/source/mysql/schema/cascades.h"

#include <algorithm>

namespace vastcdc::mysql {
namespace {

// Whether `next` refers to a column of `table` that `key` sets. A doubt counts as yes.
bool RefersToColumnsOf(const ForeignKey& next, const TableSpec& table, const ForeignKey& key) {
  return next.parent_columns.empty() ||
         std::ranges::any_of(next.parent_columns, [&](const std::string& name) {
           const ColumnSpec* column = table.Find(name);
           return column == nullptr || std::ranges::count(key.columns, column->number) > 0;
         });
}

Repair RepairOfChild(const TableSpec& child, const ForeignKey& key, bool deletes) {
  Repair repair{.removed = deletes,
                .cause = "may have been changed by its foreign key to " + key.parent.ToString()};
  if (deletes) return repair;
  // With another key, it is another row to consumers.
  repair.removed =
      child.key.empty() || std::ranges::find_first_of(child.key, key.columns) != child.key.end();
  (repair.removed ? repair.added : repair.changed) = RowScope::All();
  return repair;
}

std::vector<std::size_t> ReferencedPlaces(const ForeignKey& key, const TableSpec* parent) {
  std::vector<std::size_t> places;
  for (const std::string& name : key.parent_columns) {
    const ColumnSpec* column = parent != nullptr ? parent->Find(name) : nullptr;
    if (column == nullptr) return {};
    places.push_back(column - parent->columns.data());
  }
  return places;
}

}  // namespace

std::set<TableName> AncestorsOf(const Catalog& catalog, const std::set<TableName>& tables) {
  std::set<TableName> ancestors;
  for (std::vector<TableName> open(tables.begin(), tables.end()); !open.empty();) {
    const CatalogTable* table = catalog.Find(open.back());
    open.pop_back();
    if (table == nullptr) continue;
    for (const ForeignKey& key : table->spec.foreign_keys) {
      if (ancestors.insert(key.parent).second) open.push_back(key.parent);
    }
  }
  return ancestors;
}

std::set<TableName> AncestorsOf(const Catalog& catalog) {
  std::set<TableName> children;
  for (const auto& [name, table] : catalog.tables()) {
    if (table->streamed() && !table->spec.foreign_keys.empty()) children.insert(name);
  }
  return AncestorsOf(catalog, children);
}

bool CascadePlan::OnUpdate::AppliesTo(const Change& update) const {
  const auto differs = [&](std::size_t i) { return update.before[i] != update.after[i]; };
  return columns.empty() || update.row_error != RowError::kNone ||
         std::ranges::any_of(columns, differs);
}

void MergeRepairs(CascadePlan::Repairs& into, const CascadePlan::Repairs& more) {
  for (const auto& [id, repair] : more) into[id].Merge(repair);
}

Cascades::Cascades(const Catalog& catalog) : ancestors_(AncestorsOf(catalog)) {
  for (const auto& [name, table] : catalog.tables()) {
    if (!table->streamed() && !ancestors_.contains(name)) continue;
    for (const ForeignKey& key : table->spec.foreign_keys) {
      links_.emplace(key.parent, Link{name, table, &key});
    }
  }
}

CascadePlan Cascades::PlanFor(const TableName& parent, const TableSpec* spec) const {
  CascadePlan plan;
  std::vector<Step> deletes;
  for (auto [at, end] = links_.equal_range(parent); at != end; ++at) {
    const Link& link = at->second;
    deletes.emplace_back(&link, true);
    CascadePlan::Repairs repairs = Follow({{&link, false}});
    if (repairs.empty()) continue;
    plan.on_update.push_back({ReferencedPlaces(*link.key, spec), std::move(repairs)});
  }
  plan.on_delete = Follow(std::move(deletes));
  return plan;
}

CascadePlan::Repairs Cascades::RepairsThrough(const TableName& child) const {
  std::vector<Step> steps;
  for (const auto& [parent, link] : links_) {
    if (link.name == child) steps.insert(steps.end(), {{&link, true}, {&link, false}});
  }
  return Follow(std::move(steps));
}

CascadePlan::Repairs Cascades::Follow(std::vector<Step> steps) const {
  CascadePlan::Repairs repairs;
  for (std::set<Step> taken; !steps.empty();) {
    const auto [link, parent_goes] = steps.back();
    steps.pop_back();
    const ForeignKey& key = *link->key;
    const ForeignKey::Action action = parent_goes ? key.on_delete : key.on_update;
    if (action == ForeignKey::Action::kNone || !taken.emplace(link, parent_goes).second) continue;
    const bool deletes = parent_goes && action == ForeignKey::Action::kCascade;
    const CatalogTable& child = *link->table;
    if (child.streamed()) repairs[child.id].Merge(RepairOfChild(child.spec, key, deletes));
    for (auto [at, end] = links_.equal_range(link->name); at != end; ++at) {
      if (deletes || RefersToColumnsOf(*at->second.key, child.spec, key)) {
        steps.emplace_back(&at->second, deletes);
      }
    }
  }
  return repairs;
}

}  // namespace vastcdc::mysql
