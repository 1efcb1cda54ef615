#include "worker/pipeline/divergence.h"

#include <algorithm>
#include <tuple>

namespace vastcdc {

DivergenceReport FindDivergence(const TrackedTables& tracked, const CapturedTables& captured,
                                const snapshot::Snapshotter& snapshotter) {
  using enum DivergedTable::Reason;
  constexpr std::size_t kMostNamed = 20;
  DivergenceReport report;
  const auto add = [&](TableId id, DivergedTable::Reason reason, const auto& describe) {
    if (report.counts.at(static_cast<std::size_t>(reason))++ >= kMostNamed) return;
    const TableName& name = captured.tables.contains(id) ? captured.tables.at(id).name
                            : captured.others.contains(id)
                                ? captured.others.at(id)
                                : tracked.definitions->tables.at(id).schema->name;
    report.first.push_back({name.ToString(), reason, describe()});
  };
  const auto not_streamed = [] {
    return "It is included but not streamed. The table warnings say why.";
  };
  for (const TableId id : captured.not_streamed) add(id, kNotStreamed, not_streamed);
  for (const auto& [id, table] : captured.tables) {
    if (!tracked.knows(id)) add(id, kNotStreamed, not_streamed);
  }
  for (const auto& entry : tracked.subscription().unrepaired) {
    add(entry.first, kNotRepaired,
        [&] { return fmt::format("It {}. {}", entry.second.repair.cause, entry.second.obstacle); });
  }
  for (const auto& entry : tracked.subscription().snapshots) {
    const std::optional<Repair>& repair = entry.second.repair;
    const std::string* obstacle = snapshotter.ObstacleOf(entry.first);
    const auto reason = repair ? kRepairing : kCopying;
    add(entry.first, obstacle != nullptr ? kNotRepaired : reason, [&] {
      return (repair ? fmt::format("It {}.", repair->cause) : "Its copy is not finished.") +
             (obstacle != nullptr ? " " + *obstacle : "");
    });
  }
  for (const auto& entry : tracked.subscription().deferred) {
    if (tracked.subscription().snapshots.contains(entry.first) ||
        tracked.subscription().unrepaired.contains(entry.first))
      continue;
    add(entry.first, kRepairing, [&] { return fmt::format("It {}.", entry.second.cause); });
  }
  std::ranges::sort(report.first, {},
                    [](const DivergedTable& one) { return std::tie(one.reason, one.table); });
  if (report.first.size() > kMostNamed) report.first.resize(kMostNamed);
  return report;
}

}  // namespace vastcdc
