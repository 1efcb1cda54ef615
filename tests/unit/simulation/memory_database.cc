#include "tests/unit/simulation/memory_database.h"

#include <algorithm>

namespace vastcdc::simulation {
namespace {

constexpr std::size_t kIds = 24;

std::shared_ptr<const TableSchema> MakeSchema(TableId id, const char* name) {
  const ColumnType integer{.kind = TypeKind::kInt32, .declared = "integer", .base_name = "int4"};
  TableSchema schema{.name = {"s", name},
                     .columns = {{"id", integer}, {"value", integer}, {"large", integer}},
                     .id = id};
  if (id != kKeyless) schema.key = {0};
  return std::make_shared<const TableSchema>(std::move(schema));
}

std::set<int> LockedIds(const std::vector<LoggedCommit>& log, TableId table) {
  std::set<int> ids;
  for (const LoggedCommit& commit : log) {
    for (const RowChange& change : commit.changes) {
      if (commit.visible || change.table != table) continue;
      if (change.before) ids.insert(change.before->id);
      if (change.after) ids.insert(change.after->id);
    }
  }
  return ids;
}

}  // namespace

MemoryDatabase::MemoryDatabase(int rows) : log(1) {
  for (int i = 0; i < rows; ++i) {
    first_rows[kKeyed].insert({2 * i, 0, i});
    first_rows[kToasted].insert({2 * i, 0, i});
    first_rows[kKeyless].insert({i / 2, 0, 0});
  }
}

const std::shared_ptr<const TableSchema>& MemoryDatabase::SchemaOf(TableId table) {
  static const TableSchemas schemas{{kKeyed, MakeSchema(kKeyed, "keyed")},
                                    {kToasted, MakeSchema(kToasted, "toasted")},
                                    {kKeyless, MakeSchema(kKeyless, "keyless")}};
  return schemas.at(table);
}

Offset MemoryDatabase::OffsetAt(std::uint64_t sequence) {
  return {sequence, std::to_string(sequence)};
}

Rows MemoryDatabase::RowsAt(TableId table, std::uint64_t sequence, bool only_visible) const {
  Rows rows = first_rows.at(table);
  for (const LoggedCommit& commit : std::span(log).first(sequence)) {
    for (const RowChange& change : commit.changes) {
      if (change.table != table || (only_visible && !commit.visible)) continue;
      if (change.before) rows.erase(rows.find(*change.before));
      if (change.after) rows.insert(*change.after);
    }
  }
  return rows;
}

void MemoryDatabase::CommitRandom(Faults& faults) {
  log.push_back({.visible = false});
  const int fresh = static_cast<int>(log.size());
  for (std::size_t tries = 1 + faults.Below(3); tries > 0; --tries) {
    const auto table = static_cast<TableId>(1 + faults.Below(3));
    const Rows rows = RowsAt(table, log.size());
    const Row any{static_cast<int>(faults.Below(kIds)), fresh, fresh};
    RowChange change{table, std::nullopt, any};
    if (!rows.empty() && !faults.OneIn(4)) {
      const Row old = *std::next(rows.begin(), static_cast<int>(faults.Below(rows.size())));
      change = {table, old, Row{faults.OneIn(4) ? any.id : old.id, fresh, old.large}};
      if (faults.OneIn(4)) change.after->large = fresh;
      if (faults.OneIn(4)) change.after.reset();
    }
    const std::set<int> locked = LockedIds(log, table);
    const auto is_locked = [&](const auto& row) { return row && locked.contains(row->id); };
    const bool takes_key =
        change.after && (!change.before || change.before->id != change.after->id);
    const bool taken =
        takes_key && table != kKeyless && std::ranges::count(rows, change.after->id, &Row::id) > 0;
    if (!taken && !is_locked(change.before) && !is_locked(change.after)) {
      log.back().changes.push_back(change);
    }
  }
  log.back().visible = !faults.OneIn(3);
}

void MemoryDatabase::MakeAllVisible() {
  for (LoggedCommit& commit : log) commit.visible = true;
}

}  // namespace vastcdc::simulation
