#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "worker/model/change.h"

// The changes to one table that the stream has passed and a view does not see.
//
// Why it is right. A view sees a set of transactions that is no prefix of the log, so its rows are
// the table at no offset. But three things hold when a chunk is sent:
//  1. The view sees all that was streamed before the overlay began (see Barrier).
//  2. The stream has passed the view's end, so it has streamed all that the view sees.
//  3. The overlay has each streamed change that the view does not see, in commit order.
// Two transactions that change one row become visible in commit order, because the second waits for
// the first one's row lock. So for each row the view has a prefix of its changes, and the overlay
// has the rest. Together they give the row as it is at the dispatcher's offset. A chunk therefore
// says nothing older than what consumers have, and each later change follows it.
//
// A key that a change brought about has no place in the scan's order. While a table's snapshot is
// pending, its changes are dropped, so its first chunk brings all such rows. After that the stream
// itself brings them as inserts.
//
// Where the source cannot tell what a view sees, the overlay takes every change. To apply a change
// again by key does no harm, since the last one wins.
namespace vastcdc::snapshot {

// Whether a change is an insert, update or delete of rows that have the table's columns and types.
[[nodiscard]] bool Fits(const TableSchema& table, const Change& change);

class Overlay {
 public:
  using Take = std::function<void(const Change&)>;

  explicit Overlay(std::shared_ptr<const TableSchema> schema) : schema_(std::move(schema)) {}

  // False if the change cannot be laid over, after which the overlay is of no use.
  [[nodiscard]] bool Add(const Change& change);
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // Roughly, the memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Hands out the rows that the view lacks.
  void TakeNewRows(const Take& take);
  // Hands out a row of the view as it is now, unless it is gone or is among the new rows. Without
  // a key, call it once for each row of the view, and after TakeNewRows.
  void TakeSeenRow(const Change& seen, const Take& take);

  // For an overlay that began when `repair` was right: hands out what is left of it now. False if
  // that cannot be told. `by_column` is as Format::updates_by_column.
  [[nodiscard]] bool Rebase(const Change& repair, const Take& take, bool by_column = false);

 private:
  struct Cell {
    Value::State state = Value::State::kUnchanged;
    std::string text;
  };
  struct Entry {
    enum class Fate { kChanged, kNew, kGone };

    Fate fate = Fate::kChanged;
    std::int64_t count = 0;  // Without a key: how many such rows came, less those that went.
    std::vector<Cell> row;
  };

  [[nodiscard]] bool AddByKey(const Change& change);
  // The row's key, or without one all its values.
  [[nodiscard]] std::string IdentityOf(RowView row) const;
  Entry& EntryOf(RowView row);
  void Keep(RowView row, Entry& entry);
  void Clear(Entry& entry);
  static RowView Merge(const Entry& entry, RowView seen, std::vector<Value>& values);

  std::shared_ptr<const TableSchema> schema_;
  std::unordered_map<std::string, Entry> entries_;
  std::size_t bytes_ = 0;
  std::vector<Value> before_;
  std::vector<Value> after_;
};

}  // namespace vastcdc::snapshot
