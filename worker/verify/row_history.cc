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
  if (unannounced && table_rows_ > 0) topic_rows_ = 0;
  if (!has_agreed_ && !Agrees()) {
    ReadCells(keyed_ ? identity_ : std::string_view(), key_);
    ReadCells(keyed_ ? table_cells_ : identity_, in_table_);
    ReadCells(keyed_ ? topic_cells_ : identity_, in_topic_);
    if (table_rows_ == topic_rows_) {
      report_({table_, Difference::Kind::kDiffering, key_, in_topic_, in_table_});
    }
    for (std::int64_t n = topic_rows_; n < table_rows_; ++n) {
      report_({table_, Difference::Kind::kMissing, key_, {}, in_table_});
    }
    for (std::int64_t n = table_rows_; n < topic_rows_; ++n) {
      report_({table_, Difference::Kind::kExtra, key_, in_topic_, {}});
    }
  }
  table_rows_ = topic_rows_ = 0;
  inserted_ = has_agreed_ = false;
  last_applied_ = {};
}

void RowHistory::Apply(const Entry& entry) {
  if (entry.kind == Entry::Kind::kRemoval) {
    topic_rows_ = std::max<std::int64_t>(topic_rows_ - 1, 0);
    inserted_ = false;
  } else if (!keyed_) {
    ++topic_rows_;
  } else if (entry.kind == Entry::Kind::kUpdate && topic_rows_ > 0) {
    Update(entry.cells);
  } else {
    topic_cells_ = entry.cells;
    topic_rows_ = 1;
    inserted_ = entry.kind == Entry::Kind::kInsert;
  }
}

// What an update leaves out stays as it was.
void RowHistory::Update(std::string_view cells) {
  ReadCells(cells, newer_);
  ReadCells(topic_cells_, in_topic_);
  std::string merged;
  for (std::size_t i = 0; i < newer_.size(); ++i) {
    AppendCell(merged, newer_[i].known() ? newer_[i] : in_topic_[i], /*shorten=*/false);
  }
  topic_cells_ = std::move(merged);
}

bool RowHistory::Agrees() {
  if (table_rows_ != topic_rows_) return false;
  // A value that no record has brought differs like any other, and so does a row that cannot be
  // sent.
  return !keyed_ || table_rows_ == 0 || table_cells_ == topic_cells_;
}

}  // namespace vastcdc::verify
