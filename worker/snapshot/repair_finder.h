#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "worker/model/table_plan.h"
#include "worker/model/transaction.h"
#include "worker/source/snapshot_reader.h"
#include "worker/subscription/row_filter.h"

// What a resync needs of the comparison of tables with topics.
namespace vastcdc::snapshot {

// The changes that make topics equal their tables.
struct Repairs {
  struct Table {
    std::uint64_t rows = 0;
    std::uint64_t withheld = 0;    // Differences that need an operation which is not allowed.
    std::uint64_t unsendable = 0;  // Rows that are too large, or have a value that does not fit.
    bool refill = false;           // Its one repair is a TRUNCATE, which a copy must follow.
    bool rows_unknown = false;     // Rows can have gone that no record names any more.
    std::string obstacle;          // A sentence, if it still differs for another reason.
  };

  // In the order in which to send them. The schemas are the source's, but the rows have the columns
  // of the table's TablePlan, with values as the format writes them.
  Transaction changes;
  std::map<TableId, Table> tables;
};

// Compares tables with their topics, once. For one thread.
class RepairFinder {
 public:
  virtual ~RepairFinder() = default;

  // `go_on` gets the rows read so far before each further read. False if it said no.
  [[nodiscard]] virtual bool AddTable(const std::shared_ptr<const TableSchema>& schema,
                                      TableScan& scan,
                                      const std::function<bool(std::uint64_t)>& go_on) = 0;
  // The scans showed the tables as of `until`, and all records before that are durable. The stream
  // goes on meanwhile, so the records of that generation from there on are left out.
  [[nodiscard]] virtual Repairs Compare(const Position& until) = 0;
};

// Puts the streamed changes of one version of a table into the terms of its repairs. For one
// thread.
class RowFormatter {
 public:
  virtual ~RowFormatter() = default;

  [[nodiscard]] virtual const TablePlan& plan() const = 0;
  [[nodiscard]] virtual bool updates_by_column() const = 0;   // As in Format.
  [[nodiscard]] virtual const RowFilter& filter() const = 0;  // As in Route.
  // For an insert, update or delete, whether or not the rule sends it. Values that are not known
  // stay so. Null if it has no such form. It lasts until the next call.
  [[nodiscard]] virtual const Change* Format(const Change& change) = 0;
};

}  // namespace vastcdc::snapshot
