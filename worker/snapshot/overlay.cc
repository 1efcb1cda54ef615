#include "worker/snapshot/overlay.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "worker/model/value_text.h"

namespace vastcdc::snapshot {

bool Fits(const TableSchema& table, const Change& change) {
  if (change.row_error != RowError::kNone || change.operation == Operation::kTruncate ||
      change.schema->key != table.key ||
      !std::ranges::equal(change.schema->columns, table.columns, {}, &Column::name,
                          &Column::name)) {
    return false;
  }
  // An enum can have gained a label since the view was opened.
  for (std::size_t i = 0; i < change.after.size(); ++i) {
    const Value& value = change.after[i];
    if (value.state == Value::State::kText && !FitsType(table.columns[i].type, value.text)) {
      return false;
    }
  }
  return true;
}

bool Overlay::Add(const Change& change) {
  if (!Fits(*schema_, change)) return false;
  if (!schema_->key.empty()) return AddByKey(change);
  for (const auto& [row, step] : {std::pair{change.before, -1}, std::pair{change.after, 1}}) {
    if (row.empty()) continue;
    if (!std::ranges::all_of(row, &Value::known)) return false;
    Entry& entry = EntryOf(row);
    entry.count += step;
    Keep(row, entry);
  }
  return true;
}

void Overlay::TakeNewRows(const Take& take) {
  for (const auto& [identity, entry] : entries_) {
    const std::int64_t times = entry.fate == Entry::Fate::kNew ? 1 : entry.count;
    for (std::int64_t i = 0; i < times; ++i) {
      take({.schema = schema_.get(), .after = Merge(entry, {}, after_)});
    }
  }
}

void Overlay::TakeSeenRow(const Change& seen, const Take& take) {
  const auto found = empty() ? entries_.end() : entries_.find(IdentityOf(seen.after));
  if (found == entries_.end()) return take(seen);
  Entry& entry = found->second;
  if (schema_->key.empty()) {
    if (entry.count++ >= 0) take(seen);
  } else if (entry.fate == Entry::Fate::kChanged) {
    Change now = seen;
    now.after = Merge(entry, seen.after, after_);
    if (entry.row[seen.error_column].state != Value::State::kUnchanged) {
      now.row_error = RowError::kNone;
    }
    take(now);
  }
}

bool Overlay::Rebase(const Change& repair, const Take& take, bool by_column) {
  const auto found = entries_.find(IdentityOf(repair.after.empty() ? repair.before : repair.after));
  if (found == entries_.end()) {
    take(repair);
    return true;
  }
  // Whether a consumer found a row to delete depends on the very difference that is to be repaired.
  if (schema_->key.empty()) return false;
  // An insert or a delete has set the row right, whatever consumers had.
  const Entry& entry = found->second;
  if (entry.fate != Entry::Fate::kChanged || repair.after.empty()) return true;
  Change now = repair;
  now.after = Merge(entry, repair.after, after_);
  if (!repair.before.empty()) now.before = Merge(entry, repair.before, before_);
  for (std::size_t i = 0; by_column && i < repair.before.size(); ++i) {
    // No later update has named this column.
    if (repair.before[i].known() && now.after[i] == repair.after[i]) before_[i] = repair.before[i];
  }
  if (!std::ranges::equal(now.before, now.after)) take(now);
  return true;
}

bool Overlay::AddByKey(const Change& change) {
  const bool new_key = !change.after.empty() && (change.before.empty() || ChangesKey(change));
  // Only a whole row can be inserted under its new key, by the stream or by a chunk.
  if (new_key && !std::ranges::all_of(change.after, &Value::known)) return false;
  if (change.after.empty() || ChangesKey(change)) {
    Entry& old = EntryOf(change.before);
    Clear(old);
    old.fate = Entry::Fate::kGone;
  }
  if (change.after.empty()) return true;
  Entry& entry = EntryOf(change.after);
  if (new_key) entry.fate = Entry::Fate::kNew;
  Keep(change.after, entry);
  return true;
}

std::string Overlay::IdentityOf(RowView row) const {
  std::string identity;
  const auto append = [&](const Value& value) {
    identity += static_cast<char>(value.state);
    AppendInteger(identity, static_cast<std::uint32_t>(value.text.size()));
    identity += value.text;
  };
  for (const std::size_t column : schema_->key) append(row[column]);
  if (schema_->key.empty()) std::ranges::for_each(row, append);
  return identity;
}

Overlay::Entry& Overlay::EntryOf(RowView row) {
  const auto [entry, is_new] = entries_.try_emplace(IdentityOf(row));
  if (is_new) bytes_ += sizeof(*entry) + entry->first.size() + row.size() * sizeof(Cell);
  return entry->second;
}

void Overlay::Keep(RowView row, Entry& entry) {
  entry.row.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!row[i].known()) continue;
    bytes_ += row[i].text.size() - entry.row[i].text.size();
    entry.row[i] = {row[i].state, std::string(row[i].text)};
  }
}

void Overlay::Clear(Entry& entry) {
  for (const Cell& cell : std::exchange(entry.row, {})) bytes_ -= cell.text.size();
}

// The large values that the updates left alone come from `seen`.
RowView Overlay::Merge(const Entry& entry, RowView seen, std::vector<Value>& values) {
  values.clear();
  for (const Cell& cell : entry.row) {
    const Value value{cell.state, cell.text};
    values.push_back(value.known() ? value : seen[values.size()]);
  }
  return values;
}

}  // namespace vastcdc::snapshot
