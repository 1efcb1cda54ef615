#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/state/worker_report.h"

namespace vastcdc {

// How far the copies have come, and how long the rest should take.
class CopyMeter {
 public:
  // `estimates` has each owed table.
  void Expect(const CopyPlan& plan, const std::map<TableId, std::uint64_t>& estimates, Instant now);
  void Note(TableId table, std::string name, std::uint64_t rows, bool finished);

  // Those that are still to be read.
  [[nodiscard]] std::uint64_t RowsLeft(TableId table) const;
  // Nothing once all are finished.
  [[nodiscard]] std::optional<CopyReport> Read(Instant now) const;

 private:
  struct Table {
    std::uint64_t rows = 0;
    std::uint64_t estimate = 0;
  };

  std::map<TableId, Table> unfinished_;
  std::uint64_t finished_rows_ = 0;
  std::string last_table_;
  Instant since_;
  std::uint64_t rows_since_ = 0;
};

}  // namespace vastcdc
