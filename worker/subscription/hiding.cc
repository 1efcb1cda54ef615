#include "worker/subscription/hiding.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "worker/subscription/causes.h"
#include "worker/subscription/column_finder.h"

namespace vastcdc {
namespace {

template <typename Name>
void NoteName(std::vector<Name>& names, const Name& name) {
  std::erase(names, name);
  names.push_back(name);
}

void NoteColumns(NameHistory& history, const TableNames& today) {
  for (auto& [number, column] : history.columns) column.dropped = !today.columns.contains(number);
  for (const auto& [number, name] : today.columns) NoteName(history.columns[number].names, name);
}

std::vector<std::string> ColumnsOf(const TableNames& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const auto& [number, name] : table.columns) columns.push_back(name);
  return columns;
}

// The names that one rule hides, in lower case, and the tables that it hides them of.
struct HiddenNames {
  const TableRule* rule = nullptr;
  std::set<std::string> columns;
  std::vector<TableName> tables;

  void Add(const NameHistory& history) {
    tables.insert(tables.end(), history.names.begin(), history.names.end());
    for (const auto& [number, column] : history.columns) {
      if (!Hides(*rule, history, column)) continue;
      for (const std::string& name : column.names) columns.insert(LowerAscii(name));
    }
  }

  [[nodiscard]] bool Has(const std::string& column, std::span<const std::string> all) const {
    if (columns.contains(LowerAscii(column))) return true;
    // Until a list of columns has had a table, any that has them all may be the one that it means.
    const auto is_here = [&](const std::string& name) { return HasName(all, name); };
    return tables.empty() && !rule->columns.empty() && !HasName(rule->columns, column) &&
           std::ranges::all_of(rule->columns, is_here);
  }

  // A rule that also fits the tables with the hidden columns, such as public.*, is for all tables.
  [[nodiscard]] bool IsSetApartBy(const TableRule& other) const {
    const auto fits = [&](const TableName& table) { return other.match.Matches(table); };
    return &other == rule ||
           (!fits(rule->match.Example("x")) && std::ranges::none_of(tables, fits));
  }
};

std::vector<HiddenNames> GatherHiddenNames(const std::vector<TableRule>& rules,
                                           const NameHistories& histories) {
  std::map<const TableRule*, HiddenNames> by_rule;
  for (const TableRule& rule : rules) {
    if (!rule.hides_values()) continue;
    HiddenNames& hidden = by_rule[&rule] = {.rule = &rule};
    for (const std::string& name : rule.drop_columns) hidden.columns.insert(LowerAscii(name));
    for (const auto& [name, mask] : rule.masks) hidden.columns.insert(LowerAscii(name));
    // A table with such a column may have the rows that the rule withholds.
    for (const Condition& condition : rule.where)
      hidden.columns.insert(LowerAscii(condition.column));
  }
  for (const auto& [id, history] : histories) {
    if (history.columns.empty() || history.names.empty()) continue;
    for (const TableRule* rule : HidingRules(rules, history.names.back(), &history)) {
      by_rule.at(rule).Add(history);
    }
  }
  std::vector<HiddenNames> all;
  all.reserve(by_rule.size());
  for (auto& [rule, hidden] : by_rule) all.push_back(std::move(hidden));
  return all;
}

std::optional<std::string> FindUncovered(const std::vector<HiddenNames>& all, const TableRule* own,
                                         std::span<const std::string> columns) {
  for (const HiddenNames& hidden : all) {
    if (own != nullptr && hidden.IsSetApartBy(*own)) continue;
    for (const std::string& column : columns) {
      if (hidden.Has(column, columns)) return column;
    }
  }
  if (own == nullptr) return std::nullopt;
  // The table may have that column under another name.
  std::vector<std::string> named = own->drop_columns;
  named.insert(named.end(), own->columns.begin(), own->columns.end());
  for (const auto& [name, mask] : own->masks) named.push_back(name);
  for (const Condition& condition : own->where) named.push_back(condition.column);
  for (const std::string& name : named) {
    if (!HasName(columns, name)) return name;
  }
  return std::nullopt;
}

void NoteRenames(NameHistories& histories, const std::vector<TableRule>& rules,
                 const std::vector<TableRule>& top_rules, const CapturedTables& captured) {
  for (const auto& [id, today] : captured.names) {
    const auto found = histories.find(id);
    const bool known = found != histories.end();
    if (known && !found->second.admitted()) continue;
    const NameHistory* so_far = known ? &found->second : nullptr;
    const bool hides = !HidingRules(rules, today->name, so_far).empty() ||
                       !HidingRules(top_rules, today->name, so_far).empty();
    if (!hides && !known) continue;
    NameHistory& history = histories[id];
    NoteName(history.names, today->name);
    if (hides) {
      NoteColumns(history, *today);
    } else {
      history.columns.clear();
    }
  }
}

void DecideAdmission(NameHistories& histories, const std::vector<HiddenNames>& hidden,
                     const TableRule* own, TableId id, const TableNames& today) {
  const auto found = histories.find(id);
  if (found != histories.end() && found->second.admitted()) return;
  std::optional<std::string> column = FindUncovered(hidden, own, ColumnsOf(today));
  if (found == histories.end()) {
    // It is being streamed. Once it is dropped, nothing else would tell its last changes from those
    // of a table that came later.
    if (column) histories[id].names = {today.name};
    return;
  }
  NameHistory& history = found->second;
  // Renaming the column does not make its values less confidential.
  const auto is_covered = [&](const HiddenNames& names) {
    return own != nullptr &&
           (names.IsSetApartBy(*own) || !names.columns.contains(LowerAscii(*history.left_out_for)));
  };
  if (!column && history.left_out_for && !std::ranges::all_of(hidden, is_covered)) {
    column = history.left_out_for;
  }
  if (!column) return void(histories.erase(found));
  history.names = {today.name};
  history.left_out_for = column;
}

}  // namespace

std::vector<const TableRule*> HidingRules(const std::vector<TableRule>& rules,
                                          const TableName& name, const NameHistory* history) {
  std::vector<const TableRule*> found;
  const auto add = [&](const TableName& table) {
    const TableRule* rule = FindRule(rules, table);
    if (rule != nullptr && rule->hides_values() && std::ranges::count(found, rule) == 0) {
      found.push_back(rule);
    }
  };
  add(name);
  if (history != nullptr) std::ranges::for_each(history->names, add);
  return found;
}

std::optional<std::string> FindHiddenName(const std::vector<TableRule>& rules,
                                          const NameHistories& histories, const TableName& table,
                                          std::span<const std::string> columns) {
  return FindUncovered(GatherHiddenNames(rules, histories), FindRule(rules, table), columns);
}

void FollowNames(NameHistories& histories, const std::vector<TableRule>& rules,
                 const CapturedTables& captured, const Offset& delivered,
                 const TableDefinitions& definitions, const std::vector<TableRule>& top_rules) {
  if (!HidesAny(rules) && !HidesAny(top_rules)) return histories.clear();
  NoteRenames(histories, rules, top_rules, captured);
  const std::vector<HiddenNames> hidden = GatherHiddenNames(rules, histories);
  for (const auto& [id, today] : captured.names) {
    if (captured.tables.contains(id)) {
      DecideAdmission(histories, hidden, FindRule(rules, today->name), id, *today);
    }
  }
  NoteRenames(histories, rules, top_rules,
              captured);  // Of the tables that have just been admitted.
  std::erase_if(histories, [&](const auto& entry) {
    const std::optional<std::uint64_t>& dropped_by = entry.second.dropped_by;
    return !captured.names.contains(entry.first) && dropped_by &&
           *dropped_by <= delivered.sequence && !definitions.tables.contains(entry.first);
  });
  for (auto& [id, history] : histories) {
    if (captured.names.contains(id)) {
      history.dropped_by.reset();
    } else if (!history.dropped_by) {
      history.dropped_by = captured.read_by.sequence;
    }
  }
}

void InheritNames(NameHistories& histories, const NameHistories& top,
                  const CapturedTables& captured) {
  const auto prepend = [](auto& own, auto earlier) {
    std::erase_if(earlier, [&](const auto& name) { return std::ranges::count(own, name) > 0; });
    own.insert(own.begin(), earlier.begin(), earlier.end());
  };
  for (const auto& [id, of_top] : top) {
    if (of_top.columns.empty() || !captured.tables.contains(id)) continue;
    NameHistory& history = histories.try_emplace(id, of_top).first->second;
    if (!history.admitted()) continue;
    prepend(history.names, of_top.names);
    for (const auto& [number, column] : of_top.columns) {
      prepend(history.columns.try_emplace(number, column).first->second.names, column.names);
    }
  }
}

NameHistories CarryNames(const NameHistories& former, const CapturedTables& captured) {
  std::map<TableName, const NameHistory*> by_name;
  for (const auto& [id, history] : former) {
    if (!history.names.empty() && !history.dropped_by) by_name[history.names.back()] = &history;
  }
  NameHistories carried;
  for (const auto& [id, today] : captured.names) {
    const auto found = by_name.find(today->name);
    if (found == by_name.end()) continue;
    const NameHistory& history = *found->second;
    carried[id] = {.names = history.names, .left_out_for = history.left_out_for};
    for (const auto& [former_number, column] : history.columns) {
      for (const auto& [number, name] : today->columns) {
        if (!column.dropped && column.names.back() == name) carried[id].columns[number] = column;
      }
    }
  }
  return carried;
}

Problem LeftOutProblem(const TableName& table, const std::string& column) {
  return {kRuleMissing,
          fmt::format("{} is left out: it is new, and no rule of its own settles the column {}, "
                      "which a rule hides or filters by",
                      table.ToString(), Quote(column, '"'))};
}

}  // namespace vastcdc
