#include "worker/model/transaction.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace vastcdc {
namespace {

// An item is this, and then each value's state, length and text. It never leaves the process.
struct ItemHead {
  std::uint64_t log_position;
  std::uint32_t schema;
  std::uint16_t before_count;
  std::uint16_t after_count;
  std::uint16_t error_column;
  Operation operation;
  RowError row_error;
};
constexpr std::size_t kValueHeadBytes = sizeof(Value::State) + sizeof(bool) + sizeof(std::uint32_t);
// A longer text reaches the spool from where it lies, without a copy in between.
constexpr std::size_t kLongestGatheredText = 4 << 10;
// In place of a length, for a new value that is the very text of the old one.
constexpr std::uint32_t kSameAsBefore = std::numeric_limits<std::uint32_t>::max();
// Most transactions have few tables, and the map allocates for each.
constexpr std::uint32_t kSchemasSearched = 16;

template <typename T>
void Put(char*& out, const T& field) {
  std::memcpy(out, &field, sizeof field);
  out += sizeof field;
}

template <typename T>
T Get(const char*& in) {
  T field;
  std::memcpy(&field, in, sizeof field);
  in += sizeof field;
  return field;
}

}  // namespace

void Transaction::Add(const std::shared_ptr<const TableSchema>& schema, const Change& change) {
  std::size_t bytes = sizeof(ItemHead);
  std::size_t gathered = sizeof(ItemHead);
  for (const RowView row : {change.before, change.after}) {
    for (const Value& value : row) {
      bytes += kValueHeadBytes + value.text.size();
      has_unknown_values_ |= !value.known();
      gathered += kValueHeadBytes + std::min(value.text.size(), kLongestGatheredText);
    }
  }
  if (item_.size() < gathered) item_.resize(gathered);
  char* out = item_.data();
  Put(out, ItemHead{.log_position = change.log_position,
                    .schema = IndexOf(schema),
                    .before_count = static_cast<std::uint16_t>(change.before.size()),
                    .after_count = static_cast<std::uint16_t>(change.after.size()),
                    .error_column = change.error_column,
                    .operation = change.operation,
                    .row_error = change.row_error});
  pieces_.clear();
  char* piece = item_.data();
  const auto put = [&](const Value& value, bool same_as_before) {
    Put(out, value.state);
    Put(out, value.from_old_row);
    Put(out, same_as_before ? kSameAsBefore : static_cast<std::uint32_t>(value.text.size()));
    if (same_as_before) return;
    if (value.text.size() <= kLongestGatheredText) {
      // Not std::ranges::copy, which g++ 12 turns into a loop over the bytes.
      out += value.text.copy(out, value.text.size());
    } else {
      pieces_.emplace_back(std::exchange(piece, out), out);
      pieces_.push_back(value.text);
    }
  };
  for (const Value& value : change.before) put(value, false);
  for (std::size_t i = 0; i < change.after.size(); ++i) {
    const Value& value = change.after[i];
    put(value, value.text.size() > kLongestGatheredText && i < change.before.size() &&
                   value.text == change.before[i].text);
  }
  pieces_.emplace_back(piece, out);
  spool_.Append(pieces_);
  ++size_;
  has_row_error_ = has_row_error_ || change.row_error != RowError::kNone;
  if (change.operation == Operation::kTruncate) truncated_.insert(schema->id);
  largest_change_bytes_ = std::max(largest_change_bytes_, bytes);
}

void Transaction::Clear() {
  spool_.Clear();
  schemas_.clear();
  if (!indexes_.empty()) indexes_.clear();
  size_ = replaced_ = 0;
  has_row_error_ = has_unknown_values_ = false;
  truncated_.clear();
  largest_change_bytes_ = 0;
}

std::uint32_t Transaction::IndexOf(const std::shared_ptr<const TableSchema>& schema) {
  const auto next = static_cast<std::uint32_t>(schemas_.size());
  for (std::uint32_t i = 0; i < std::min(next, kSchemasSearched); ++i) {
    if (schemas_[i] == schema) return i;
  }
  if (next < kSchemasSearched) {
    schemas_.push_back(schema);
    return next;
  }
  const auto [entry, is_new] = indexes_.try_emplace(schema.get(), next);
  if (is_new) schemas_.push_back(schema);
  return entry->second;
}

const Change* Transaction::Cursor::Next() {
  const std::optional<std::string_view> item = reader_.Next();
  if (!item) return nullptr;
  const char* in = &item->front();
  const auto head = Get<ItemHead>(in);
  values_.resize(head.before_count + head.after_count);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    Value& value = values_[i];
    value.state = Get<Value::State>(in);
    value.from_old_row = Get<bool>(in);
    const auto length = Get<std::uint32_t>(in);
    if (length == kSameAsBefore) {
      value.text = values_[i - head.before_count].text;
    } else {
      value.text = {in, length};
      in += length;
    }
  }
  schema_index_ = head.schema;
  change_ = {.operation = head.operation,
             .schema = transaction_.schemas_.at(head.schema).get(),
             .before = RowView(values_).first(head.before_count),
             .after = RowView(values_).last(head.after_count),
             .row_error = head.row_error,
             .error_column = head.error_column,
             .log_position = head.log_position};
  return &change_;
}

}  // namespace vastcdc
