#include "worker/pipeline/copy_meter.h"

#include <algorithm>

namespace vastcdc {

void CopyMeter::Expect(const CopyPlan& plan, const std::map<TableId, std::uint64_t>& estimates,
                       Instant now) {
  if (unfinished_.empty()) {
    *this = {};
    since_ = now;
  }
  unfinished_.clear();
  for (const auto& [id, copy] : plan.owed) unfinished_[id] = {copy.rows, estimates.at(id)};
}

void CopyMeter::Note(TableId table, std::string name, std::uint64_t rows, bool finished) {
  last_table_ = std::move(name);
  rows_since_ += rows - std::min(rows, std::exchange(unfinished_[table].rows, rows));
  if (!finished) return;
  finished_rows_ += rows;
  unfinished_.erase(table);
}

std::uint64_t CopyMeter::RowsLeft(TableId table) const {
  const Table& entry = unfinished_.at(table);
  return entry.estimate - std::min(entry.estimate, entry.rows);
}

std::optional<CopyReport> CopyMeter::Read(Instant now) const {
  if (unfinished_.empty()) return std::nullopt;
  CopyReport report{last_table_, unfinished_.size(), finished_rows_};
  std::uint64_t left = 0;
  for (const auto& [id, table] : unfinished_) {
    report.rows += table.rows;
    left += RowsLeft(id);
  }
  report.estimated_rows = report.rows + left;
  if (rows_since_ > 0 && left > 0) {
    const std::chrono::duration<double> elapsed = now - since_;
    report.seconds_left = static_cast<std::uint64_t>(elapsed.count() * static_cast<double>(left) /
                                                     static_cast<double>(rows_since_));
  }
  return report;
}

}  // namespace vastcdc
