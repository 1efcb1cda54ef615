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
  // `by_column` is as Format::updates_by_column.
  Comparison(Purpose purpose, Sorter sorter, bool by_column = false)
      : purpose_(purpose), sorter_(std::move(sorter)), by_column_(by_column) {}

  // Returns the number by which the other calls know the table. `key` identifies a row.
  [[nodiscard]] std::uint32_t AddTable(std::vector<std::size_t> key);
  // For a table whose rows could not all be read.
  void Discard(std::uint32_t table) { tables_.at(table).discarded = true; }

  // Whether a TRUNCATE is among its records.
  [[nodiscard]] bool WasTruncated(std::uint32_t table) const {
    return tables_.at(table).truncated_at != Position();
  }

  // `new_columns` is as Entry::marks.
  void AddRow(std::uint32_t table, RowView row, InScope scope = {},
              std::string_view new_columns = {});
  // False if the change lacks the table's key. `concurrent` is as in Entry.
  [[nodiscard]] bool AddChange(std::uint32_t table, const Change& change, const Position& position,
                               bool concurrent);

  // The records before `boundary` are a former table's. Some consumers have applied its deletes, of
  // which one is at `position`, to this table's rows too. So no earlier record confirms a row.
  void NoteFormerTable(std::uint32_t table, Position boundary, const Position& position);

  // Once, after the last addition.
  void Finish(const RowHistory::Report& report);

 private:
  struct Table {
    std::vector<std::size_t> key;
    Position truncated_at;
    Position begins_at;
    Position doubtful_until;
    bool discarded = false;
  };

  void Add(Entry entry, RowView row);

  Purpose purpose_;
  Sorter sorter_;
  bool by_column_;
  std::vector<Table> tables_;
  std::string identity_;
  std::string cells_;
  std::string marks_;
  std::string item_;
};

}  // namespace vastcdc::verify
