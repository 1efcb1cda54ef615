#include "worker/subscription/column_finder.h"

#include <algorithm>
#include <ranges>

#include "common/base/text.h"
#include "worker/model/columns.h"

namespace vastcdc {
namespace {

bool HadExactly(const ColumnHistory& column, const std::string& name) {
  return std::ranges::count(column.names, name) > 0;
}

// A column that takes a listed name from another one may be a hidden column under a new name.
bool HasListedName(std::span<const std::string> listed, const NameHistory& table,
                   const ColumnHistory& column) {
  const auto is_its_own = [&](const std::string& name) {
    return name == column.names.front() ||
           std::ranges::none_of(table.columns, [&](const auto& other) {
             return &other.second != &column && HadExactly(other.second, name);
           });
  };
  return std::ranges::any_of(column.names, [&](const std::string& name) {
    return HasName(listed, name) && is_its_own(name);
  });
}

// Whether a column at `position` stands too early to be its namesake, after one that was renamed.
bool SkipsRenamed(const std::vector<const ColumnHistory*>& known,
                  const std::vector<const ColumnHistory*>& namesakes, std::size_t position) {
  std::size_t kept_before = 0;
  bool renamed = false;
  for (const ColumnHistory* column : known) {
    if (std::ranges::count(namesakes, column) > 0) return renamed && kept_before > position;
    if (column->dropped) continue;
    renamed = renamed || (column->names.size() > 1 && kept_before <= position);
    ++kept_before;
  }
  return false;
}

}  // namespace

bool HasName(std::span<const std::string> names, std::string_view name) {
  const std::string lower = LowerAscii(name);
  return std::ranges::any_of(names,
                             [&](const std::string& own) { return LowerAscii(own) == lower; });
}

bool Hides(const TableRule& rule, const NameHistory& table, const ColumnHistory& column) {
  const auto had = [&](const std::string& name) { return HasName(column.names, name); };
  return std::ranges::any_of(rule.drop_columns, had) ||
         std::ranges::any_of(rule.where, had, &Condition::column) ||
         std::ranges::any_of(rule.masks, [&](const auto& mask) { return had(mask.first); }) ||
         (!rule.columns.empty() && !HasListedName(rule.columns, table, column));
}

ColumnFinder::ColumnFinder(const TableSchema& table, const NameHistory* history)
    : table_(table),
      history_(history != nullptr && !history->columns.empty() ? history : nullptr),
      candidates_(table.columns.size()) {
  if (history_ != nullptr) Align();
}

// Columns keep their order for life: DDL renames them in place, drops them and appends others.
void ColumnFinder::Align() {
  Histories known;
  std::vector<std::string> today;
  for (const auto& [number, column] : history_->columns) {
    known.push_back(&column);
    if (!column.dropped) today.push_back(column.names.back());
  }
  const bool in_order = AlignByName(known);
  if (std::ranges::equal(today, table_.columns, {}, {}, &Column::name)) return;
  // A name that has passed from one column to another may have been a third one's in between.
  const auto was_renamed = [](const ColumnHistory* column) { return column->names.size() > 1; };
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    // An unknown name is placed by its neighbours, so any rename puts that in doubt.
    const Histories& placed_by =
        HistoriesOf(table_.columns[i].name).empty() ? known : candidates_[i];
    const bool is_sure = in_order && std::ranges::none_of(placed_by, was_renamed) &&
                         !SkipsRenamed(known, candidates_[i], i);
    if (is_sure) continue;
    std::size_t kept_before = 0;
    for (std::size_t k = 0; k < known.size(); ++k) {
      const bool has_its_name = !in_order && HadExactly(*known[k], table_.columns[i].name);
      if (has_its_name || (kept_before <= i && i <= k)) candidates_[i].push_back(known[k]);
      if (!known[k]->dropped) ++kept_before;
    }
  }
}

bool ColumnFinder::AlignByName(const Histories& known) {
  const std::size_t count = table_.columns.size();
  const auto fits = [&](std::size_t i, std::size_t k) {
    return HadExactly(*known[k], table_.columns[i].name);
  };
  std::vector<std::size_t> named;
  for (std::size_t i = 0; i < count; ++i) {
    const auto had_it = [&](auto* column) { return HadExactly(*column, table_.columns[i].name); };
    if (std::ranges::any_of(known, had_it)) named.push_back(i);
  }
  // Each column with a known name lies between its earliest and its latest match in order.
  std::vector<std::size_t> earliest(count);
  std::size_t next = 0;
  for (const std::size_t i : named) {
    while (next < known.size() && !fits(i, next)) ++next;
    earliest[i] = next++;
  }
  if (next > known.size()) return false;
  std::vector<std::size_t> latest(count);
  next = known.size();
  for (const std::size_t i : named | std::views::reverse) {
    while (!fits(i, next - 1)) --next;
    latest[i] = --next;
  }
  for (const std::size_t i : named) {
    std::ranges::copy_if(std::span(known).subspan(earliest[i], latest[i] + 1 - earliest[i]),
                         std::back_inserter(candidates_[i]),
                         [&](auto* column) { return HadExactly(*column, table_.columns[i].name); });
  }
  // A column with an unknown name can be any that lies between its neighbours.
  for (std::size_t i = 0; i < count; ++i) {
    const auto after = std::ranges::lower_bound(named, i);
    if (after != named.end() && *after == i) continue;
    const std::size_t end = after == named.end() ? known.size() : latest[*after];
    std::size_t k = after == named.begin() ? 0 : earliest[*std::prev(after)] + 1;
    for (; k < end; ++k) candidates_[i].push_back(known[k]);
  }
  return true;
}

// As it is spelled, or else in any case.
ColumnFinder::Histories ColumnFinder::HistoriesOf(const std::string& name) const {
  Histories exact;
  Histories alike;
  if (history_ == nullptr) return exact;
  for (const auto& [number, column] : history_->columns) {
    if (HadExactly(column, name)) exact.push_back(&column);
    if (HasName(column.names, name)) alike.push_back(&column);
  }
  return exact.empty() ? alike : exact;
}

bool ColumnFinder::Knows(const std::string& name) const {
  const std::size_t here = ColumnsNamed(table_, name, Spelling::kExactElseAnyCase).size();
  return here == 1 || (here == 0 && !HistoriesOf(name).empty());
}

std::optional<std::size_t> ColumnFinder::Find(const std::string& name) const {
  std::vector<std::size_t> found = ColumnsNamed(table_, name, Spelling::kExactElseAnyCase);
  if (found.empty()) found = Candidates(name);
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::vector<std::size_t> ColumnFinder::Candidates(const std::string& name) const {
  std::vector<std::size_t> found = ColumnsNamed(table_, name, Spelling::kExactElseAnyCase);
  const Histories histories = HistoriesOf(name);
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (std::ranges::find_first_of(candidates_[i], histories) != candidates_[i].end() &&
        std::ranges::count(found, i) == 0) {
      found.push_back(i);
    }
  }
  return found;
}

bool ColumnFinder::IsListed(std::size_t column, std::span<const std::string> listed) const {
  const auto is_named = [&](const std::string& name) {
    return ColumnsNamed(table_, name, Spelling::kExactElseAnyCase) == std::vector{column};
  };
  const Histories& candidates = candidates_[column];
  if (candidates.empty()) return std::ranges::any_of(listed, is_named);
  // Of two columns that differ only in case, the list means the one that it spells.
  const std::string& name = table_.columns[column].name;
  if (HasName(listed, name) && std::ranges::none_of(listed, is_named)) return false;
  return std::ranges::all_of(
      candidates, [&](auto* candidate) { return HasListedName(listed, *history_, *candidate); });
}

}  // namespace vastcdc
