#include "worker/verify/row_history.h"

#include <algorithm>

namespace vastcdc::verify {

void RowHistory::Take(const Entry& entry, bool keyed) {
  if (entry.table != table_ || entry.identity != identity_) {
    Finish();
    table_ = entry.table;
    identity_ = entry.identity;
  }
  keyed_ = keyed;
  if (entry.kind == Entry::Kind::kRow) {
    ++table_rows_;
    table_cells_ = entry.cells;
    new_columns_ = entry.marks;
    scope_ = {scope_.added || entry.scope.added, scope_.changed || entry.scope.changed};
    if (entry.scope.any()) ++rows_in_scope_;
    return;
  }
  // AtLeastOnce repeats records, each with the position that it had.
  const std::pair step(entry.position, entry.kind);
  if (std::exchange(last_applied_, step) == step) return;
  has_agreed_ = has_agreed_ || (entry.concurrent && Agrees());
  Apply(entry);
}

void RowHistory::Finish() {
  const bool unannounced = purpose_ == Purpose::kResync && keyed_ && !inserted_;
  if (unannounced && (scope_.added || (doubted_ && table_rows_ > 0))) topic_rows_ = 0;
  if (doubtful_rows_ > 0 || (!has_agreed_ && !Agrees())) ReportDifference();
  table_rows_ = topic_rows_ = rows_in_scope_ = doubtful_rows_ = 0;
  inserted_ = doubted_ = has_agreed_ = has_records_ = false;
  scope_ = {.added = false};
  new_columns_.clear();
  last_applied_ = {};
}

void RowHistory::ReportDifference() {
  using enum Difference::Kind;
  ReadCells(keyed_ ? identity_ : std::string_view(), key_);
  ReadCells(keyed_ ? table_cells_ : identity_, in_table_);
  ReadCells(keyed_ ? topic_cells_ : identity_, in_topic_);
  if (keyed_ && table_rows_ == topic_rows_) {
    ReadCells(updated_cells_, updated_);
    for (std::size_t i = 0; i < in_topic_.size(); ++i) {
      if (in_topic_[i] == in_table_[i]) in_topic_[i] = updated_[i];
    }
    report_({table_, kDiffering, key_, in_topic_, in_table_});
  }
  // Of equal rows, those that the topic has are taken to be the ones in scope.
  for (std::int64_t n = topic_rows_; n < table_rows_; ++n) {
    report_({table_,
             kMissing,
             key_,
             {},
             in_table_,
             keyed_ && has_records_,
             n < rows_in_scope_ ? scope_ : InScope{.added = false}});
  }
  for (std::int64_t n = std::min(table_rows_, topic_rows_); n < topic_rows_ + doubtful_rows_; ++n) {
    report_({table_, kExtra, key_, in_topic_, {}});
  }
}

void RowHistory::Apply(const Entry& entry) {
  has_records_ = true;
  if (entry.kind == Entry::Kind::kRemoval) {
    if (doubtful_rows_ > 0) return void(--doubtful_rows_);
    if (topic_rows_ == 0 && !entry.marks.empty()) {
      report_({table_, Difference::Kind::kUnmatchedUpdate});
    }
    topic_rows_ = std::max<std::int64_t>(topic_rows_ - 1, 0);
    inserted_ = false;
    doubted_ = true;
  } else if (!keyed_) {
    ++(entry.kind == Entry::Kind::kDoubtfulInsert ? doubtful_rows_ : topic_rows_);
  } else if (entry.kind == Entry::Kind::kUpdate && topic_rows_ > 0) {
    Update(entry);
  } else {
    BeginWith(entry);
  }
}

void RowHistory::BeginWith(const Entry& entry) {
  topic_cells_ = updated_cells_ = entry.cells;
  topic_rows_ = 1;
  inserted_ = entry.kind == Entry::Kind::kInsert;
  doubted_ = doubted_ || entry.kind == Entry::Kind::kDoubtfulInsert;
  if (entry.marks.empty() || new_columns_.empty()) return;
  // The row's earlier records are gone, and they lacked the new columns.
  ReadCells(entry.cells, newer_);
  updated_cells_.clear();
  for (std::size_t i = 0; i < newer_.size(); ++i) {
    const bool unset = entry.marks[i] != 0 && new_columns_[i] != 0;
    AppendCell(updated_cells_, unset ? Value() : newer_[i], /*shorten=*/false);
  }
}

// What an update leaves out stays as it was.
void RowHistory::Update(const Entry& entry) {
  ReadCells(entry.cells, newer_);
  const auto merge = [&](std::string& cells, std::string_view unnamed) {
    ReadCells(cells, in_topic_);
    std::string merged;
    for (std::size_t i = 0; i < newer_.size(); ++i) {
      const bool stays =
          !newer_[i].known() || (!unnamed.empty() && unnamed[i] != 0 && in_topic_[i].known());
      AppendCell(merged, stays ? in_topic_[i] : newer_[i], /*shorten=*/false);
    }
    cells = std::move(merged);
  };
  merge(topic_cells_, {});
  merge(updated_cells_, entry.marks);
}

bool RowHistory::Agrees() {
  if (table_rows_ != topic_rows_) return false;
  // A value that no record has brought differs like any other, and so does a row that cannot be
  // sent.
  return !keyed_ || table_rows_ == 0 ||
         (table_cells_ == topic_cells_ && table_cells_ == updated_cells_);
}

}  // namespace vastcdc::verify
