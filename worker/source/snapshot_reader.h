#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/base/error.h"
#include "common/state/checkpoint.h"
#include "worker/model/change.h"

// Reading the rows that tables hold. Everything here is for one thread.
namespace vastcdc {

// Whether a snapshot has the changes of a streamed transaction, given its stamp. It is empty if
// the source cannot tell.
using Visibility = std::function<bool(std::uint64_t)>;

// One table's rows as inserts, in key order if it has a key.
class TableScan {
 public:
  virtual ~TableScan() = default;

  // Returns how many rows it handed out, which is less than `count` only at the end.
  virtual std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) = 0;
  // Where a later scan goes on, after the last row. Empty without a key.
  [[nodiscard]] virtual std::string bookmark() const = 0;
  // False if it began at the first row, as it does when the table has been rewritten.
  [[nodiscard]] virtual bool resumed() const = 0;
};

// Some tables at one moment, locked against changes to their definition until it is closed.
class ReadView {
 public:
  virtual ~ReadView() = default;

  [[nodiscard]] virtual const std::map<TableId, std::shared_ptr<const TableSchema>>& tables()
      const = 0;
  // Those that were asked for and cannot be read now, and why.
  [[nodiscard]] virtual const std::map<TableId, Error>& refused() const = 0;
  // All that it sees committed up to here. The stream will get here even if nothing follows.
  [[nodiscard]] virtual Lsn end() const = 0;
  [[nodiscard]] virtual const Visibility& visibility() const = 0;

  // One at a time, and for use only while the view is open.
  [[nodiscard]] virtual std::unique_ptr<TableScan> Scan(TableId table,
                                                        const std::string& bookmark) = 0;
  // Closes the view if someone waits for its locks. True if it is closed. Cheap to call often.
  virtual bool YieldLocks() = 0;
  virtual void Close() = 0;
};

// It must outlive its views, of which one can be open at a time.
class SnapshotReader {
 public:
  virtual ~SnapshotReader() = default;

  [[nodiscard]] virtual Lsn LogEnd() = 0;
  // By the source's statistics.
  [[nodiscard]] virtual std::map<TableId, std::uint64_t> EstimateRows(
      const std::set<TableId>& tables) = 0;

  // Notes the transactions that are writing to the tables now, in place of any noted before.
  virtual void NoteWriters(const std::set<TableId>& tables) = 0;
  // The tables for which one of those is still running.
  [[nodiscard]] virtual std::set<TableId> StillWritten() = 0;

  // What a view would see if it were opened now. A later one sees all of that.
  [[nodiscard]] virtual Visibility Look() = 0;
  [[nodiscard]] virtual std::unique_ptr<ReadView> Open(const std::set<TableId>& tables) = 0;
};

}  // namespace vastcdc
