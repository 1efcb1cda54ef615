#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/state/progress.h"
#include "worker/model/change.h"

// Reading the rows that tables hold. Each object here is for one thread at a time.
namespace vastcdc {

// Whether a view has the changes of a streamed transaction, given its commit id. It is empty if the
// source cannot tell. It does no I/O, and any thread may call it.
using Visibility = std::function<bool(std::uint64_t)>;

// Running transactions, each with a table that it writes to.
using Writers = std::set<std::pair<TableId, std::string>>;

using TableSchemas = std::map<TableId, std::shared_ptr<const TableSchema>>;

// Zero is for what is not known.
struct RowOrigin {
  Horizon written_by = 0;
  std::uint32_t part = 0;
};

// One table's rows as inserts, in key order if it has a key.
class TableScan {
 public:
  virtual ~TableScan() = default;

  // Returns how many rows it read, which is less than `count` only at the end.
  virtual std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) = 0;
  // As a KeyRange's `after`, it leaves out the rows so far. Empty without a key.
  [[nodiscard]] virtual std::string last_key() const = 0;
  // Of the row that is being handed out.
  [[nodiscard]] virtual RowOrigin origin() const { return {}; }
};

// Some tables at one moment, locked against changes to their definition until it is closed.
class ReadView {
 public:
  virtual ~ReadView() = default;

  [[nodiscard]] virtual const TableSchemas& tables() const = 0;
  // Those that were asked for and cannot be read now, and why.
  [[nodiscard]] virtual const std::map<TableId, Error>& refused() const = 0;
  // All that it sees committed up to here. It is past every offset that was streamed before the
  // view was opened, and the stream will get here even if nothing follows.
  [[nodiscard]] virtual Offset end() const = 0;
  [[nodiscard]] virtual const Visibility& visibility() const = 0;
  // It may also see commits up to this id, whatever its visibility says.
  [[nodiscard]] virtual std::uint64_t unsure_until() const { return 0; }

  // At most `count` ranges of about equal size that cover a table with a key.
  [[nodiscard]] virtual std::vector<KeyRange> Split(TableId table, std::size_t count) = 0;
  // For use only while the view is open, and once for a table. Null if the range's keys have lost
  // their meaning, as they do when the table is rewritten.
  [[nodiscard]] virtual std::unique_ptr<TableScan> Scan(TableId table, const KeyRange& range) = 0;
  // The same for a whole table. It knows the origins of the rows, if the source does.
  [[nodiscard]] virtual std::unique_ptr<TableScan> ScanWithOrigins(TableId table) {
    return Scan(table, {});
  }
  // Closes the view if someone waits for its locks. True if it is closed. Cheap to call often.
  virtual bool YieldLocks() = 0;
  virtual void Close() = 0;
};

// It must outlive its views, of which one can be open at a time.
class SnapshotReader {
 public:
  virtual ~SnapshotReader() = default;

  [[nodiscard]] virtual Offset LogEnd() = 0;
  // By the source's statistics.
  [[nodiscard]] virtual std::map<TableId, std::uint64_t> EstimateRows(
      const std::set<TableId>& tables) = 0;

  // A transaction counts as writing until its commit is visible.
  [[nodiscard]] virtual Writers ListWriters(const std::set<TableId>& tables) = 0;
  virtual void ForgetEnded(Writers& writers) = 0;

  // What a view would see if it were opened now. A later one sees all of that.
  [[nodiscard]] virtual Visibility CurrentVisibility() = 0;
  [[nodiscard]] virtual std::unique_ptr<ReadView> OpenView(const std::set<TableId>& tables) = 0;
};

}  // namespace vastcdc
