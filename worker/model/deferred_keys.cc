#include "worker/model/deferred_keys.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "common/base/bytes.h"
#include "worker/model/causes.h"
#include "worker/model/cells.h"
#include "worker/model/sorter.h"

// A change has up to two steps: its old row leaves a key, and its new row arrives at one. Steps are
// numbered in order, and arrivals are the odd ones.
namespace vastcdc {
namespace {

constexpr std::uint64_t kChangesBetweenChecks = 4096;
constexpr std::size_t kLateInsertBytes = 64 << 10;  // In memory, for each table.
constexpr std::string_view kWhat = "a step of a transaction";

enum class Fate : std::uint8_t { kKept, kCancelled, kDelayed };

bool IsArrival(std::uint64_t step) { return step % 2 == 1; }

// Divides each table's changes where it is truncated or altered. The server allows neither while a
// check of its key is pending, and rows from the two sides cannot be compared.
class Epochs {
 public:
  // True if the change is the first of another.
  bool Advance(const Change& change) {
    Table& table = tables_[change.schema->id];
    const TableSchema* const last = std::exchange(table.schema, change.schema);
    const auto alike = [](const Column& a, const Column& b) {
      return a.name == b.name && a.type.declared == b.type.declared;
    };
    const bool altered = last != nullptr && last != change.schema &&
                         (last->key != change.schema->key ||
                          !std::ranges::equal(last->columns, change.schema->columns, alike));
    if (!altered && change.operation != Operation::kTruncate) return false;
    ++table.epoch;
    return true;
  }
  [[nodiscard]] std::uint32_t Of(const Change& change) const {
    return tables_.at(change.schema->id).epoch;
  }

 private:
  struct Table {
    const TableSchema* schema = nullptr;
    std::uint32_t epoch = 0;
  };
  std::map<std::uint32_t, Table> tables_;
};

// Zero for a row that is not whole.
std::uint64_t DigestOf(RowView row, std::string& scratch) {
  if (!std::ranges::all_of(row, &Value::known)) return 0;
  scratch.clear();
  for (const Value& value : row) AppendCell(scratch, value, /*shorten=*/true);
  return std::max<std::uint64_t>(std::hash<std::string>()(scratch), 1);
}

// Each item is a table, its epoch, a key, the step and its row's digest.
void ListSteps(const Transaction& transaction, Sorter& steps, const WaitContext& wait) {
  Epochs epochs;
  std::string item;
  std::string scratch;
  Transaction::Cursor cursor(transaction);
  for (std::uint64_t index = 0; const Change* change = cursor.Next(); ++index) {
    if (index % kChangesBetweenChecks == 0) wait.Check();
    epochs.Advance(*change);
    if (!change->schema->key_is_deferrable || change->row_error != RowError::kNone) continue;
    for (const std::uint64_t step : {2 * index, 2 * index + 1}) {
      const RowView row = IsArrival(step) ? change->after : change->before;
      if (row.empty()) continue;
      item.clear();
      AppendInteger(item, change->schema->id);
      AppendInteger(item, epochs.Of(*change));
      for (const std::size_t i : change->schema->key) AppendCell(item, row[i], /*shorten=*/false);
      AppendInteger(item, step);
      AppendInteger(item, DigestOf(row, scratch));
      steps.Add(item);
    }
  }
}

// Takes the sorted steps, and lists the fates of those whose key may have been shared.
class KeyHistory {
 public:
  KeyHistory(Sorter by_row, Sorter& fates) : by_row_(std::move(by_row)), fates_(fates) {}

  void Take(std::string_view item) {
    ByteReader reader(item, kWhat);
    const std::string_view key = reader.Take(item.size() - 2 * sizeof(std::uint64_t));
    const auto step = reader.Read<std::uint64_t>();
    const auto digest = reader.Read<std::uint64_t>();
    if (key != key_) {
      Finish();
      key_ = key;
      first_ = step;
      alternates_ = whole_ = true;
    } else if (IsArrival(step) == IsArrival(last_)) {
      alternates_ = false;
    }
    last_ = step;
    whole_ = whole_ && digest != 0;
    item_.clear();
    AppendInteger(item_, digest);
    AppendInteger(item_, step);
    by_row_.Add(item_);
  }

  void Finish() {
    // If a row arrives first and one leaves last, another may have been there all the time.
    const bool unique = alternates_ && (!IsArrival(first_) || IsArrival(last_));
    if (unique || !whole_) return by_row_.Drain([](std::string_view) {});
    by_row_.Drain([&](std::string_view item) {
      ByteReader reader(item, kWhat);
      const auto digest = reader.Read<std::uint64_t>();
      if (std::exchange(digest_, digest) != digest) EndRow();
      Count(reader.Read<std::uint64_t>());
    });
    EndRow();
  }

  [[nodiscard]] bool found_shared_key() const { return found_shared_key_; }

 private:
  // Steps of equal rows cancel each other. Which of them is left makes no difference.
  void Count(std::uint64_t step) {
    const std::int64_t sign = IsArrival(step) ? 1 : -1;
    if (balance_ == 0) {
      left_ = step;
    } else {
      Decide(step, Fate::kCancelled);
    }
    balance_ += sign;
    if (balance_ == 0) Decide(left_, Fate::kCancelled);
  }

  void EndRow() {
    if (std::exchange(balance_, 0) > 0) Decide(left_, Fate::kDelayed);
  }

  void Decide(std::uint64_t step, Fate fate) {
    item_.clear();
    AppendInteger(item_, step);
    item_ += static_cast<char>(fate);
    fates_.Add(item_);
    found_shared_key_ = true;
  }

  Sorter by_row_;
  Sorter& fates_;
  std::string item_;
  bool found_shared_key_ = false;

  std::string key_;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  bool alternates_ = true;
  bool whole_ = true;

  std::uint64_t digest_ = 0;
  std::int64_t balance_ = 0;  // Arrivals less departures.
  std::uint64_t left_ = 0;
};

// Copies a transaction as the fates of its steps say. A delayed insert ends its table's epoch.
class Rewriter {
 public:
  Rewriter(const Transaction& from, Transaction& to, SpoolLimits limits, const WaitContext& wait)
      : from_(from), cursor_(from), to_(to), limits_(std::move(limits)), wait_(wait) {
    limits_.memory_bytes = kLateInsertBytes;
  }

  // In the order of the steps.
  void Take(std::string_view item) {
    ByteReader reader(item, kWhat);
    const auto step = reader.Read<std::uint64_t>();
    while (index_ < step / 2) CopyChange();
    (IsArrival(step) ? arrival_ : departure_) = static_cast<Fate>(reader.ReadChar());
  }

  void Finish() {
    while (index_ < from_.size()) CopyChange();
    while (!delayed_.empty()) AddDelayed(delayed_.begin()->first);
  }

 private:
  void CopyChange() {
    if (index_++ % kChangesBetweenChecks == 0) wait_.Check();
    const Change& change = *cursor_.Next();
    const auto& schema = from_.schemas()[cursor_.schema_index()];
    if (epochs_.Advance(change)) AddDelayed(schema->id);
    const Fate departure = std::exchange(departure_, Fate::kKept);
    const Fate arrival = std::exchange(arrival_, Fate::kKept);
    if (departure == Fate::kKept && arrival == Fate::kKept) return to_.Add(schema, change);
    if (departure == Fate::kKept && !change.before.empty()) {
      to_.Add(schema, {.operation = Operation::kDelete,
                       .before = change.before,
                       .log_position = change.log_position});
    }
    if (arrival == Fate::kCancelled || change.after.empty()) return;
    Transaction& into =
        arrival == Fate::kKept ? to_ : delayed_.try_emplace(schema->id, limits_).first->second;
    into.Add(schema, {.after = change.after, .log_position = change.log_position});
  }

  void AddDelayed(std::uint32_t table) {
    const auto inserts = delayed_.extract(table);
    if (inserts.empty()) return;
    Transaction::Cursor cursor(inserts.mapped());
    for (std::uint64_t count = 0; const Change* insert = cursor.Next(); ++count) {
      if (count % kChangesBetweenChecks == 0) wait_.Check();
      to_.Add(inserts.mapped().schemas()[cursor.schema_index()], *insert);
    }
  }

  const Transaction& from_;
  Transaction::Cursor cursor_;
  Transaction& to_;
  SpoolLimits limits_;
  const WaitContext& wait_;
  Epochs epochs_;
  std::map<std::uint32_t, Transaction> delayed_;  // By table.
  std::uint64_t index_ = 0;
  Fate departure_ = Fate::kKept;
  Fate arrival_ = Fate::kKept;
};

}  // namespace

const Transaction& DeferredKeys::Resolve(const Transaction& transaction) try {
  if (resolved_.size() > 0) resolved_.Clear();
  const auto is_deferrable = [](const auto& schema) { return schema->key_is_deferrable; };
  if (transaction.size() < 2 || std::ranges::none_of(transaction.schemas(), is_deferrable)) {
    return transaction;  // NOLINT(bugprone-return-const-ref-from-parameter): the stream owns it.
  }
  Sorter steps(limits_, wait_);
  ListSteps(transaction, steps, wait_);
  Sorter fates(limits_, wait_);
  KeyHistory history({limits_, wait_}, fates);
  steps.Drain([&](std::string_view item) { history.Take(item); });
  history.Finish();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the stream owns it.
  if (!history.found_shared_key()) return transaction;

  Rewriter rewriter(transaction, resolved_, limits_, wait_);
  fates.Drain([&](std::string_view item) { rewriter.Take(item); });
  rewriter.Finish();
  resolved_.set_replaced(transaction.size());
  return resolved_;
} catch (const Error& error) {
  if (error.cause() != kComparisonTooLarge) throw;
  throw Error(kTransactionTooLarge, "sorting a transaction's keys needs more than {} bytes on disk",
              limits_.file_bytes);
}

}  // namespace vastcdc
