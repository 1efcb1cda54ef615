#include "worker/source/postgres/decoding/row_checker.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/model/value_text.h"

namespace vastcdc::postgres {

const Change& RowChecker::Check(const RowMessage& row, const Relation& relation) {
  const std::size_t width = relation.schema->columns.size();
  const bool has_before = row.operation != Operation::kInsert;
  const bool has_after = row.operation != Operation::kDelete;
  change_ = {.operation = row.operation, .schema = relation.schema.get()};
  decoded_count_ = 0;
  const RowView old_row = row.old_row.value_or(RowView());
  before_.assign(old_row.begin(), old_row.end());
  after_.assign(row.new_row.begin(), row.new_row.end());

  if ((row.old_row && before_.size() != width) || (has_after && after_.size() != width)) {
    Fail(RowError::kShape);
  } else {
    if (has_before) MarkUnlogged(row, relation);
    if (has_before && has_after) FillUnchanged();
    CheckUnchanged();
    CheckValues(before_);
    CheckValues(after_);
    CheckKey();
  }
  change_.before = before_;
  change_.after = after_;
  return change_;
}

void RowChecker::MarkUnlogged(const RowMessage& row, const Relation& relation) {
  constexpr Value kAbsent{Value::State::kAbsent, {}};
  const std::vector<std::size_t>& key = change_.schema->key;
  if (!row.old_row) {
    before_.assign(change_.schema->columns.size(), kAbsent);
    // PostgreSQL logs no old row when the key stays the same. Otherwise there was no identity.
    if (row.marks_unlogged) return;
    for (const std::size_t column : key) before_[column] = after_[column];
    return;
  }
  if (row.marks_unlogged || relation.logs_whole_rows()) return;
  // A key-only row has NULL in the other columns. Ustore tables log whole rows unasked, which
  // shows in a value there.
  const auto in_identity = [&](std::size_t column) {
    if (relation.message.identity != 'f') return relation.message.columns[column].in_identity;
    return key.empty() || std::ranges::count(key, column) > 0;
  };
  for (std::size_t i = 0; i < before_.size(); ++i) {
    if (before_[i].state == Value::State::kText && !in_identity(i)) return;
  }
  for (Value& value : before_) {
    if (value.state != Value::State::kText) value = kAbsent;
  }
}

void RowChecker::FillUnchanged() {
  for (std::size_t i = 0; i < after_.size(); ++i) {
    if (before_[i].state == Value::State::kUnchanged) {
      before_[i].state = Value::State::kAbsent;
    } else if (after_[i].state == Value::State::kUnchanged &&
               before_[i].state == Value::State::kText) {
      after_[i] = {Value::State::kText, before_[i].text, true};
    }
  }
}

// Only a value that there was can stay the same; otherwise the row would just lack a column.
void RowChecker::CheckUnchanged() {
  for (std::size_t i = 0; i < after_.size(); ++i) {
    const bool had_none = before_.empty() || before_[i].state == Value::State::kNull;
    if (had_none && after_[i].state == Value::State::kUnchanged) Fail(RowError::kShape, i);
  }
}

void RowChecker::CheckValues(std::vector<Value>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& value = values[i];
    if (value.state != Value::State::kText) continue;
    const ColumnType& type = change_.schema->columns[i].type;
    if (decoder_ != nullptr && type.kind != TypeKind::kBareBytes) {
      const auto text = decoder_->Convert(value.text);
      if (!text) Fail(RowError::kEncoding, i);
      if (text) value.text = KeepDecoded(*text);
    }
    if (!FitsType(type, value.text))
      Fail(IsUtf8(value.text) ? RowError::kValue : RowError::kEncoding, i);
  }
}

// The strings are used again, unless they have grown large.
std::string_view RowChecker::KeepDecoded(std::string_view text) {
  constexpr std::size_t kLargestKeptText = 16 << 10;
  if (decoded_count_ == decoded_.size()) decoded_.emplace_back();
  std::string& kept = decoded_[decoded_count_++];
  if (kept.capacity() > kLargestKeptText) std::string().swap(kept);
  return kept.assign(text);
}

void RowChecker::CheckKey() {
  const std::vector<std::size_t>& key = change_.schema->key;
  for (const std::vector<Value>* values : {&before_, &after_}) {
    const auto has_text = [&](std::size_t i) { return (*values)[i].state == Value::State::kText; };
    if (!values->empty() && !std::ranges::all_of(key, has_text)) Fail(RowError::kNoKey);
  }
  if (key.empty() && !std::ranges::all_of(before_, &Value::known)) Fail(RowError::kNoKey);
}

void RowChecker::Fail(RowError row_error, std::size_t column) {
  if (change_.row_error != RowError::kNone) return;
  change_.row_error = row_error;
  change_.error_column = static_cast<std::uint16_t>(column);
}

}  // namespace vastcdc::postgres
