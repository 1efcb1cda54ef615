#include "worker/snapshot/resync_outcome.h"

#include "common/base/log.h"
#include "common/state/worker_report.h"

namespace vastcdc::snapshot {

std::string ObstacleOf(const Repairs::Table& found, std::uint64_t dead_letters) {
  if (!found.obstacle.empty()) return found.obstacle;
  if (dead_letters > 0) return fmt::format("{} of its rows became dead letters.", dead_letters);
  if (found.unsendable == 0) return "";
  return "It has rows that are too large, or values that do not fit their type, their encoding or "
         "the format.";
}

Incident LogOutcome(const TableName& table, const Repair& repair, const Repairs::Table& found,
                    std::uint64_t sent, const std::string& obstacle) {
  const std::string name = table.ToString();
  Incident outcome{
      std::string(kTableRepaired),
      fmt::format("the resync of {} sent {}. The table {}.", name,
                  found.refill ? "a TRUNCATE, and a copy follows" : fmt::format("{} changes", sent),
                  repair.cause),
      WallNow()};
  if (found.withheld > 0) {
    outcome.message += fmt::format(
        " It still differs by {} rows, which need operations that the manifest leaves out.",
        found.withheld);
  }
  if (!obstacle.empty()) {
    outcome.reason = "ResyncIncomplete";
    outcome.message += " " + obstacle;
  } else if (found.rows_unknown) {
    outcome.reason = "RowsUnknown";
    outcome.message += " Any row that went after its records had expired got no DELETE.";
  }
  log::Write(outcome.reason == kTableRepaired ? log::Level::kInfo : log::Level::kWarn,
             fmt::format("{}: {}", outcome.reason, outcome.message));
  return outcome;
}

}  // namespace vastcdc::snapshot
