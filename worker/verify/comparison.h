#pragma once

#include <string>
#include <vector>

#include "worker/model/sorter.h"
#include "worker/verify/row_history.h"

namespace vastcdc::verify {

// Finds where the replay of topics differs from tables, in bounded memory. Rows and records may
// come in any order. Their values are as the format writes them.
class Comparison {
 public:
  Comparison(Purpose purpose, Sorter sorter) : purpose_(purpose), sorter_(std::move(sorter)) {}

  // Returns the number by which the other calls know the table. `key` identifies a row.
  [[nodiscard]] std::uint32_t AddTable(std::vector<std::size_t> key);
  // For a table whose rows could not all be read.
  void Discard(std::uint32_t table) { tables_.at(table).discarded = true; }

  void AddRow(std::uint32_t table, RowView row);
  // False if the change lacks the table's key. `concurrent` is as in Entry.
  [[nodiscard]] bool AddChange(std::uint32_t table, const Change& change, const Position& position,
                               bool concurrent);

  // Once, after the last addition.
  void Finish(const RowHistory::Report& report);

 private:
  struct Table {
    std::vector<std::size_t> key;
    Position truncated_at;
    bool discarded = false;
  };

  void Add(Entry entry, RowView row);

  Purpose purpose_;
  Sorter sorter_;
  std::vector<Table> tables_;
  std::string identity_;
  std::string cells_;
  std::string item_;
};

}  // namespace vastcdc::verify
