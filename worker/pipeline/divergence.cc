#include "worker/pipeline/divergence.h"

#include <algorithm>
#include <tuple>

namespace vastcdc {
namespace {

constexpr std::size_t kMostNamed = 20;

const TableName& NameOfDiverged(TableId id, const TrackedTables& tracked,
                                const CapturedTables& captured) {
  if (captured.tables.contains(id)) return captured.tables.at(id).name;
  if (captured.others.contains(id)) return captured.others.at(id);
  return tracked.definitions->tables.at(id).schema->name;
}

}  // namespace

DivergenceReport FindDivergence(const TrackedTables& tracked, const CapturedTables& captured,
                                const std::function<const std::string*(TableId)>& obstacle_of) {
  using enum DivergedTable::Reason;

  DivergenceReport report;
  const auto add = [&](TableId id, DivergedTable::Reason reason, const auto& describe) {
    if (report.counts.at(static_cast<std::size_t>(reason))++ >= kMostNamed) return;
    report.first.push_back({NameOfDiverged(id, tracked, captured).ToString(), reason, describe()});
  };
  const auto not_streamed = [] {
    return "It is included but not streamed. The table warnings say why.";
  };
  for (const TableId id : captured.not_streamed) add(id, kNotStreamed, not_streamed);
  for (const auto& [id, table] : captured.tables) {
    if (!tracked.knows(id)) add(id, kNotStreamed, not_streamed);
  }
  for (const auto& entry : tracked.state.unrepaired) {
    add(entry.first, kNotRepaired,
        [&] { return fmt::format("It {}. {}", entry.second.repair.cause, entry.second.obstacle); });
  }
  for (const auto& entry : tracked.state.snapshots) {
    const std::optional<Repair>& repair = entry.second.repair;
    const std::string* obstacle = obstacle_of(entry.first);
    const auto reason = repair ? kRepairing : kCopying;
    add(entry.first, obstacle != nullptr ? kNotRepaired : reason, [&] {
      return (repair ? fmt::format("It {}.", repair->cause) : "Its copy is not finished.") +
             (obstacle != nullptr ? " " + *obstacle : "");
    });
  }
  for (const auto& entry : tracked.state.deferred) {
    if (tracked.state.snapshots.contains(entry.first) ||
        tracked.state.unrepaired.contains(entry.first))
      continue;
    add(entry.first, kRepairing, [&] { return fmt::format("It {}.", entry.second.cause); });
  }
  return report;
}

void MergeDivergence(DivergenceReport& total, const DivergenceReport& more,
                     const std::string& subscription) {
  for (std::size_t i = 0; i < total.counts.size(); ++i) total.counts.at(i) += more.counts.at(i);
  if (more.first.empty()) return;
  for (const DivergedTable& table : more.first)
    total.first.emplace_back(table).subscription = subscription;
  std::ranges::sort(total.first, {}, [](const DivergedTable& one) {
    return std::tie(one.reason, one.table, one.subscription);
  });
  if (total.first.size() > kMostNamed) total.first.resize(kMostNamed);
}

}  // namespace vastcdc
