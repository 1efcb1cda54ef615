#include "worker/subscription/filter_plan.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/subscription/causes.h"
#include "worker/subscription/column_finder.h"

namespace vastcdc {
namespace {

bool HidesColumn(const TableRule& rule, const ColumnFinder& finder, std::size_t column) {
  const auto is_it = [&](const std::string& name) {
    return std::ranges::count(finder.Candidates(name), column) > 0;
  };
  return std::ranges::any_of(rule.drop_columns, is_it) ||
         std::ranges::any_of(rule.masks, [&](const auto& mask) { return is_it(mask.first); }) ||
         (!rule.columns.empty() && !finder.IsListed(column, rule.columns));
}

// Whether the version is only older than the column.
bool ComesLater(const NameHistory* history, const std::string& name) {
  return history != nullptr && std::ranges::any_of(history->columns, [&](const auto& entry) {
           return !entry.second.dropped && HasName(entry.second.names, name);
         });
}

// Why a subscription's own rule must not filter by the column. Empty if it may.
std::string_view ObjectionTo(std::size_t column, const Pipeline& subscription,
                             const TableRules& rules, const TableSchema& table,
                             const ColumnFinder& finder) {
  // Which rows come would give its values away.
  const auto hides_it = [&](const TableRule* rule) { return HidesColumn(*rule, finder, column); };
  if (std::ranges::any_of(std::span(rules.hiding).first(rules.of_top), hides_it)) {
    return "which the top level hides. Hide it in the subscription's rule instead";
  }
  const bool has_old_rows = subscription.tables.identity != IdentityPolicy::kKeyOnly ||
                            subscription.source.engine == Engine::kMysql || table.key.empty() ||
                            (rules.top != nullptr && rules.top->needs_old_rows());
  if (has_old_rows || std::ranges::count(table.key, column) > 0) return "";
  return "which old rows lack under replicaIdentity KeyOnly. Set that to Check or SetFull";
}

}  // namespace

RowFilter PlanFilter(const Pipeline& subscription, const TableRules& rules,
                     const TableSchema& table, const NameHistory* history) {
  RowFilter filter;
  if (!FiltersRows(rules.hiding)) return filter;
  const ColumnFinder finder(table, history);
  for (std::size_t i = 0; i < rules.hiding.size(); ++i) {
    const TableRule& rule = *rules.hiding[i];
    const std::string subject =
        fmt::format("for {}, the rule {}", table.name.ToString(), rule.match.text());
    const bool narrows_top = i >= rules.of_top && !subscription.subscription.is_default();
    for (const Condition& condition : rule.where) {
      const std::optional<std::size_t> column = finder.Find(condition.column);
      if (!column && ComesLater(history, condition.column)) {
        filter.PassNothing();  // The DDL that brings the column brings a repair too.
        continue;
      }
      const std::string_view objection =
          !column       ? "which the table lacks"
          : narrows_top ? ObjectionTo(*column, subscription, rules, table, finder)
                        : "";
      if (!objection.empty()) {
        throw Error(kRuleMismatch, "{} filters by {}, {}", subject, Quote(condition.column, '"'),
                    objection);
      }
      filter.Add(condition, table, *column, subject);
    }
  }
  return filter;
}

RowFilter PlanRequestFilter(const Where& where, const TableSchema& table) {
  const std::string subject = fmt::format("for {}, request.where", table.name.ToString());
  RowFilter filter;
  for (const Condition& condition : where) {
    const std::optional<std::size_t> column = ColumnFinder(table, nullptr).Find(condition.column);
    if (!column) {
      throw Error(kRuleMismatch, "{} filters by {}, which the table lacks", subject,
                  Quote(condition.column, '"'));
    }
    filter.Add(condition, table, *column, subject);
  }
  return filter;
}

}  // namespace vastcdc
