#include "worker/snapshot/copy_meter.h"

#include <algorithm>

#include "common/base/log.h"

namespace vastcdc::snapshot {

void CopyMeter::Expect(const std::map<TableId, TableSnapshot>& snapshots, Instant now) {
  if (unfinished_.empty()) {
    *this = {};
    since_ = now;
  }
  std::erase_if(unfinished_, [&](const auto& entry) { return !snapshots.contains(entry.first); });
  for (const auto& [id, snapshot] : snapshots) unfinished_.try_emplace(id, Table{snapshot.rows});
}

void CopyMeter::SetEstimates(const std::map<TableId, std::uint64_t>& estimates) {
  for (auto& [id, table] : unfinished_) {
    if (estimates.contains(id)) table.estimate = estimates.at(id);
  }
}

void CopyMeter::Note(const TableSchema& table, std::uint64_t rows) {
  last_table_ = table.name.ToString();
  rows_since_ += rows - std::min(rows, std::exchange(unfinished_[table.id].rows, rows));
}

void CopyMeter::Finish(const TableSchema& table) {
  const std::uint64_t rows = unfinished_[table.id].rows;
  log::Info("finished reading {}: {} rows", table.name.ToString(), rows);
  finished_rows_ += rows;
  unfinished_.erase(table.id);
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

}  // namespace vastcdc::snapshot
