#include "worker/verify/comparison.h"

#include <algorithm>

#include "worker/model/columns.h"

namespace vastcdc::verify {

std::uint32_t Comparison::AddTable(std::vector<std::size_t> key) {
  tables_.push_back({.key = std::move(key)});
  return static_cast<std::uint32_t>(tables_.size() - 1);
}

void Comparison::AddRow(std::uint32_t table, RowView row, InScope scope,
                        std::string_view new_columns) {
  Add({.table = table, .scope = scope, .marks = new_columns}, row);
}

bool Comparison::AddChange(std::uint32_t table, const Change& change, const Position& position,
                           bool concurrent) {
  Table& facts = tables_.at(table);
  if (change.operation == Operation::kTruncate) {
    // It is never concurrent: the snapshot was taken under a lock that excludes it.
    facts.truncated_at = std::max(facts.truncated_at, position);
    return true;
  }
  const auto has_key = [&](RowView row) {
    const auto has_value = [&](std::size_t i) { return row[i].state == Value::State::kFormatted; };
    return row.empty() || std::ranges::all_of(facts.key, has_value);
  };
  const bool in_place = change.operation == Operation::kUpdate && !facts.key.empty() &&
                        !ChangesAny(change, facts.key);
  if (!has_key(change.after) || (!in_place && !has_key(change.before))) return false;
  marks_.clear();
  const auto add = [&](Entry::Kind kind, RowView row) {
    if (!row.empty()) Add({table, {}, position, kind, concurrent, {}, marks_}, row);
  };
  if (in_place) {
    for (std::size_t i = 0; by_column_ && i < change.after.size(); ++i) {
      marks_ += static_cast<char>(change.before[i] == change.after[i]);
    }
    add(Entry::Kind::kUpdate, change.after);
    return true;
  }
  if (purpose_ == Purpose::kResync && facts.key.empty() && change.operation == Operation::kUpdate)
    marks_ += '\1';
  add(Entry::Kind::kRemoval, change.before);
  // A consumer that lacked the old key has ignored the update, so that is no insert of the new one.
  const bool moves = change.operation == Operation::kUpdate && !facts.key.empty();
  if (moves) add(Entry::Kind::kRemoval, change.after);
  add(moves ? Entry::Kind::kUpdate : Entry::Kind::kInsert, change.after);
  return true;
}

void Comparison::NoteFormerTable(std::uint32_t table, Position boundary, const Position& position) {
  Table& facts = tables_.at(table);
  boundary.ordinal = 0;
  // The resync that follows the deletes sends each row again, and deletes the rest.
  facts.begins_at = std::max(facts.begins_at, purpose_ == Purpose::kVerify ? position : boundary);
  facts.doubtful_until = std::max(facts.doubtful_until, position);
}

void Comparison::Finish(const RowHistory::Report& report) {
  RowHistory history(purpose_, report);
  sorter_.Drain([&](std::string_view item) {
    Entry entry = ReadEntry(item);
    const Table& table = tables_[entry.table];
    if (entry.kind == Entry::Kind::kInsert && entry.position < table.doubtful_until) {
      entry.kind = Entry::Kind::kDoubtfulInsert;
    }
    const bool truncated = entry.kind != Entry::Kind::kRow &&
                           entry.position < std::max(table.truncated_at, table.begins_at);
    if (!table.discarded && !truncated) history.Take(entry, !table.key.empty());
  });
  history.Finish();
}

void Comparison::Add(Entry entry, RowView row) {
  const std::vector<std::size_t>& key = tables_[entry.table].key;
  const bool shorten = purpose_ == Purpose::kVerify;
  identity_.clear();
  cells_.clear();
  for (const std::size_t column : key) AppendCell(identity_, row[column], /*shorten=*/false);
  if (key.empty()) {
    for (const Value& value : row) AppendCell(identity_, value, shorten);
  } else if (entry.kind != Entry::Kind::kRemoval) {
    for (const Value& value : row) AppendCell(cells_, value, shorten);
  }
  entry.identity = identity_;
  entry.cells = cells_;
  item_.clear();
  AppendEntry(item_, entry);
  sorter_.Add(item_);
}

}  // namespace vastcdc::verify
