#include "worker/source/postgres/decoding/speculative_inserts.h"

#include <functional>

namespace vastcdc::postgres {
namespace {

std::size_t HashOfRow(RowView row) {
  std::size_t hash = 0;
  for (const Value& value : row) hash = 31 * hash + std::hash<std::string_view>()(value.text);
  return hash;
}

}  // namespace

void SpeculativeInserts::Note(const Change& change, std::uint64_t place) {
  const TableSchema& table = *change.schema;
  if (table.key.empty() || table.key_is_deferrable || change.row_error == RowError::kShape) return;
  const bool follows = series_.table == table.id && series_.last + 1 == place;
  const bool after_insert = follows && (series_.last - series_.first) % 2 == 0;
  if (change.operation == Operation::kDelete && after_insert) series_.last = place;
  if (change.operation != Operation::kInsert) return;

  key_.clear();
  for (const std::size_t i : table.key) key_.append(change.after[i].text).push_back('\0');
  const std::size_t row_hash = HashOfRow(change.after);
  if (!follows || row_hash != series_.row_hash || key_ != series_.key) {
    series_.table = table.id;
    series_.row_hash = row_hash;
    series_.key.swap(key_);
    series_.first = series_.last = place;
  } else if (after_insert) {
    speculative_.resize(place);
    for (std::uint64_t i = series_.first; i < place; i += 2) speculative_[i] = true;
    series_.table = 0;
  } else {
    series_.last = place;
  }
}

const Transaction& SpeculativeInserts::Remove(const Transaction& transaction) {
  series_.table = 0;
  if (real_.size() > 0) real_.Clear();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the assembler owns it.
  if (speculative_.empty()) return transaction;
  speculative_.resize(transaction.size());
  Transaction::Cursor cursor(transaction);
  for (const bool speculative : speculative_) {
    const Change& change = *cursor.Next();
    if (!speculative) real_.Add(transaction.schemas()[cursor.schema_index()], change);
  }
  real_.set_replaced(transaction.size());
  speculative_ = {};
  return real_;
}

}  // namespace vastcdc::postgres
