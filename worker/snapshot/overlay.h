#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "worker/source/snapshot_reader.h"

namespace vastcdc::snapshot {

// The changes to one table that the stream has passed and a snapshot does not see. Laid over the
// snapshot's rows, they give the table exactly as it was at the stream's position.
class Overlay {
 public:
  explicit Overlay(std::shared_ptr<const TableSchema> schema) : schema_(std::move(schema)) {}

  // False if the change cannot be laid over, after which the overlay is of no use.
  [[nodiscard]] bool Add(const Change& change);
  // Roughly, the memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Rows under keys that the changes brought about have no place in the scan's order. They come
  // first if `with_new_keys`, and else not at all. The overlay must outlive the scan, and has one.
  [[nodiscard]] std::unique_ptr<TableScan> Over(std::unique_ptr<TableScan> scan,
                                                bool with_new_keys);

 private:
  class Scan;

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

  [[nodiscard]] bool Fits(const Change& change) const;
  [[nodiscard]] bool AddByKey(const Change& change);
  // The row's key, or without one all its values.
  [[nodiscard]] std::string IdentityOf(RowView row) const;
  void Keep(RowView row, Entry& entry);

  std::shared_ptr<const TableSchema> schema_;
  std::unordered_map<std::string, Entry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace vastcdc::snapshot
