#include "worker/source/postgres/schema/row_effects.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

std::string Describe(const TablePart& part) {
  if (part.name.empty()) return "a partition";
  return fmt::format("the partition {}{}", Quote(part.name, '"'),
                     part.bounds.empty() ? "" : fmt::format(" ({})", part.bounds));
}

bool Differs(std::uint32_t before, std::uint32_t now) {
  return before != 0 && now != 0 && before != now;
}

bool AnyDiffers(const Digests& before, const Digests& now) {
  return std::ranges::any_of(now, [&](const auto& entry) {
    return before.contains(entry.first) && before.at(entry.first) != entry.second;
  });
}

class EffectFinder {
 public:
  EffectFinder(const TableStorage& before, const TableStorage& now, const Blindness& blindness,
               Horizon horizon)
      : before_(before),
        now_(now),
        blindness_(blindness),
        horizon_(horizon),
        altered_(before.column_versions != now.column_versions) {}

  Repair Find(TableId table, const TableSchema* today) {
    for (const auto& [id, part] : before_.parts) {
      if (now_.parts.contains(id) || id == table) continue;
      repair_.Merge({.removed = true, .cause = "has lost " + Describe(part)});
    }
    if (now_.dropped_parts > before_.dropped_parts && !repair_.removed) {
      repair_ = {.removed = true, .cause = "has lost a partition"};
    }
    for (const auto& [id, part] : now_.parts) ComparePart(id, part, id != table);
    CompareColumns(today);
    CompareName();
    return std::move(repair_);
  }

 private:
  void ComparePart(std::uint32_t id, const TablePart& part, bool is_partition) {
    const auto found = before_.parts.find(id);
    const bool was_there = found != before_.parts.end();
    const bool is_new = !was_there || found->second.streamed_at != 0;
    if (is_new ? part.had_own_life : part.attached_by != found->second.attached_by) {
      repair_.Merge({.added = {.parts = {id}},
                     .removed = was_there,
                     .cause = "has gained " + Describe(part)});
      return;
    }
    // A file is first named after its table.
    if (part.file == (is_new ? id : found->second.file)) return;
    new_file_ = true;
    // TRUNCATE and VACUUM FULL keep the table of the large values.
    const bool rebuilt = is_new || part.toast == 0 || part.toast != found->second.toast;
    rebuilt_ = rebuilt_ || rebuilt;
    const bool unexplained = rebuilt && !altered_;
    Repair repair{.removed = is_partition || blindness_.truncate};
    if (unexplained && (is_partition ? blindness_.unlogged_partition : blindness_.unlogged_table)) {
      repair.added.since = horizon_;
    }
    if (rebuilt && (is_partition ? blindness_.exchanged_partition : blindness_.exchanged_table)) {
      repair.added.parts = {id};  // Also beside an ALTER, which may have rewritten nothing.
    }
    repair.removed = !repair.empty();
    repair.cause = is_partition ? "has a new file for " + Describe(part) : "has a new file";
    if (!repair.empty()) repair_.Merge(repair);
  }

  void CompareColumns(const TableSchema* today) {
    if (rebuilt_ && altered_) {
      repair_.Merge({.changed = {horizon_}, .cause = "has been rewritten"});
      // Under another key, a row is a new one.
      if (before_.key_index != now_.key_index)
        repair_.Merge({.added = {horizon_}, .removed = true});
    }
    // Any new file takes away the marks of the columns that were added with a default.
    if (now_.last_column > before_.last_column &&
        (new_file_ || now_.filled_columns != before_.filled_columns)) {
      Repair repair{.cause = "has a new column that may have a value in each row"};
      if (today == nullptr) repair.changed = RowScope::All();
      for (std::size_t i = 0; today != nullptr && i < today->columns.size(); ++i) {
        const Column& column = today->columns[i];
        if (column.number > before_.last_column) repair.changed.columns.insert(column.name);
      }
      if (!repair.empty()) repair_.Merge(repair);
    }
    if (AnyDiffers(before_.nested_types, now_.nested_types)) {
      repair_.Merge({.changed = RowScope::All(), .cause = "has a composite type that was altered"});
    }
    if (AnyDiffers(before_.labels, now_.labels)) {
      repair_.Merge({.changed = RowScope::All(), .cause = "has an enum label that was renamed"});
    }
  }

  void CompareName() {
    const bool touched = Differs(before_.name_version, now_.name_version) ||
                         (Differs(before_.schema_version, now_.schema_version) &&
                          before_.schema_rights == now_.schema_rights);
    if (!blindness_.other_name || !touched || before_.name != now_.name) return;
    repair_.Merge(
        Repair::Of(Repair::Trigger::kLoss, horizon_, "may have had another name for a while"));
  }

  const TableStorage& before_;
  const TableStorage& now_;
  const Blindness& blindness_;
  const Horizon horizon_;
  const bool altered_;
  bool new_file_ = false;
  bool rebuilt_ = false;
  Repair repair_;
};

}  // namespace

Repair FindRepair(TableId table, const TableStorage& before, const TableStorage& now,
                  const TableSchema* today, const Blindness& blindness, Horizon horizon) {
  return EffectFinder(before, now, blindness, horizon).Find(table, today);
}

}  // namespace vastcdc::postgres
