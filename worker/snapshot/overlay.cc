#include "worker/snapshot/overlay.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "worker/model/value_text.h"

namespace vastcdc::snapshot {

class Overlay::Scan : public TableScan {
 public:
  Scan(Overlay& overlay, std::unique_ptr<TableScan> scan, bool with_new_keys)
      : overlay_(overlay),
        keyed_(!overlay.schema_->key.empty()),
        scan_(std::move(scan)),
        new_rows_owed_(with_new_keys || !keyed_) {}

  std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) override {
    if (overlay_.entries_.empty()) return scan_->Read(count, take);
    if (std::exchange(new_rows_owed_, false)) TakeNewRows(take);
    return scan_->Read(count, [&](const Change& seen) {
      const auto found = overlay_.entries_.find(overlay_.IdentityOf(seen.after));
      if (found == overlay_.entries_.end()) return take(seen);
      Entry& entry = found->second;
      if (keyed_ && entry.fate == Entry::Fate::kChanged) take(Lay(entry, seen));
      if (!keyed_ && entry.count++ >= 0) take(seen);
    });
  }

  [[nodiscard]] std::string bookmark() const override { return scan_->bookmark(); }
  [[nodiscard]] bool resumed() const override { return scan_->resumed(); }

 private:
  void TakeNewRows(const std::function<void(const Change&)>& take) {
    for (const auto& [identity, entry] : overlay_.entries_) {
      const std::int64_t times = keyed_ ? (entry.fate == Entry::Fate::kNew ? 1 : 0) : entry.count;
      for (std::int64_t i = 0; i < times; ++i) {
        take(Lay(entry, {.schema = overlay_.schema_.get()}));
      }
    }
  }

  // The large values that the updates left alone come from the snapshot's row.
  Change Lay(const Entry& entry, Change seen) {
    values_.clear();
    for (const Cell& cell : entry.row) {
      const Value value{cell.state, cell.text};
      if (value.known() && values_.size() == seen.error_column) seen.row_error = RowError::kNone;
      values_.push_back(value.known() ? value : seen.after[values_.size()]);
    }
    seen.after = values_;
    return seen;
  }

  Overlay& overlay_;
  const bool keyed_;
  std::unique_ptr<TableScan> scan_;
  bool new_rows_owed_;
  std::vector<Value> values_;
};

bool Overlay::Add(const Change& change) {
  if (!Fits(change)) return false;
  if (!schema_->key.empty()) return AddByKey(change);
  for (const auto& [row, step] : {std::pair{change.before, -1}, std::pair{change.after, 1}}) {
    if (row.empty()) continue;
    if (!std::ranges::all_of(row, &Value::known)) return false;
    Entry& entry = entries_[IdentityOf(row)];
    entry.count += step;
    Keep(row, entry);
  }
  return true;
}

std::unique_ptr<TableScan> Overlay::Over(std::unique_ptr<TableScan> scan, bool with_new_keys) {
  return std::make_unique<Scan>(*this, std::move(scan), with_new_keys);
}

bool Overlay::Fits(const Change& change) const {
  if (change.row_error != RowError::kNone || change.operation == Operation::kTruncate ||
      change.schema->key != schema_->key ||
      !std::ranges::equal(change.schema->columns, schema_->columns, {}, &Column::name,
                          &Column::name)) {
    return false;
  }
  // An enum can have gained a label since the snapshot.
  for (std::size_t i = 0; i < change.after.size(); ++i) {
    const Value& value = change.after[i];
    if (value.state == Value::State::kText && !FitsType(schema_->columns[i].type, value.text)) {
      return false;
    }
  }
  return true;
}

bool Overlay::AddByKey(const Change& change) {
  Entry entry{.fate = Entry::Fate::kNew};
  if (!change.before.empty()) {
    entry = std::exchange(entries_[IdentityOf(change.before)], {.fate = Entry::Fate::kGone});
    bytes_ += sizeof(Entry) + sizeof(std::string);
    if (ChangesKey(change)) entry.fate = Entry::Fate::kNew;
  }
  if (change.after.empty()) return true;
  Keep(change.after, entry);
  const auto unknown = [](const Cell& cell) { return cell.state == Value::State::kUnchanged; };
  if (entry.fate == Entry::Fate::kNew && std::ranges::any_of(entry.row, unknown)) return false;
  entries_[IdentityOf(change.after)] = std::move(entry);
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

void Overlay::Keep(RowView row, Entry& entry) {
  entry.row.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i].known()) entry.row[i] = {row[i].state, std::string(row[i].text)};
    // Twice, for a value that is in the identity too.
    bytes_ += sizeof(Cell) + 2 * row[i].text.size();
  }
  bytes_ += sizeof(Entry) + sizeof(std::string);
}

}  // namespace vastcdc::snapshot
