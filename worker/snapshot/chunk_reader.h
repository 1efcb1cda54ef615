#pragma once

#include <deque>
#include <vector>

#include "worker/snapshot/window.h"

namespace vastcdc::snapshot {

// Rows of one table as a view has them.
struct RawChunk {
  TableId table = 0;
  std::unique_ptr<Transaction> rows;  // Null if the range's keys have lost their meaning.
  std::vector<KeyRange> split;        // If the table was split. The rows are of the first range.
  std::string last_key;
  bool ends_range = false;
  bool whole = false;  // It has all of a table whose copy cannot resume.
};

// Reads a window's tasks in order, a little at a time. For the reader's thread.
class ChunkReader {
 public:
  struct Result {
    std::vector<RawChunk> chunks;  // Small tables share one read.
    std::size_t rows = 0;
    bool last = false;  // The view is closed.
    // A table that cannot resume and is partly read, and its rows so far.
    std::optional<std::pair<TableId, std::uint64_t>> unfinished;
  };

  ChunkReader(const std::vector<Task>& tasks, Subscription subscription, SpoolLimits spool)
      : tasks_(tasks.begin(), tasks.end()),
        subscription_(std::move(subscription)),
        spool_(std::move(spool)),
        ahead_(spool_) {}

  [[nodiscard]] Result Read(Session& session, std::size_t most_rows);

 private:
  void StartScan(Session& session);
  // False if the scan has no more.
  bool Fetch(TableScan& scan, std::size_t count, Result& result);

  std::deque<Task> tasks_;
  const Subscription subscription_;
  const SpoolLimits spool_;
  std::shared_ptr<const TableSchema> schema_;
  RawChunk chunk_;
  Transaction ahead_;  // One row, so that the last row is known for that when it is sent.
  std::size_t fetch_rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace vastcdc::snapshot
