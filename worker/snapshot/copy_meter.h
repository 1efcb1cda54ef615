#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/state/schema.h"
#include "common/state/worker_report.h"

namespace vastcdc::snapshot {

// How far the snapshots have come, and how long the rest should take.
class CopyMeter {
 public:
  void Expect(const std::map<TableId, TableSnapshot>& snapshots, Instant now);
  void SetEstimates(const std::map<TableId, std::uint64_t>& estimates);
  // `rows` are all of the table's so far.
  void Note(const TableSchema& table, std::uint64_t rows);
  void Finish(const TableSchema& table);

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

}  // namespace vastcdc::snapshot
