#include "worker/pipeline/delivery.h"

#include <algorithm>

#include "worker/model/causes.h"

namespace vastcdc {
namespace {

constexpr std::uint64_t kChangesBetweenChecks = 1024;
// JSON can take six bytes for one, and a value can be in both the key and the message.
constexpr std::size_t kMostGrowth = 16;
// Punctuation, type names, and numbers that grow when they are written out in full.
constexpr std::size_t kColumnAllowance = 1024;

std::size_t OverheadOf(const TableSchema& schema) {
  std::size_t names = schema.name.schema.size() + schema.name.table.size();
  for (const Column& column : schema.columns) {
    names += 3 * column.name.size();
    for (const std::string& label : column.type.labels) names += label.size() + 1;
  }
  return kMostGrowth * names + kColumnAllowance * (schema.columns.size() + 1);
}

std::size_t SizeOf(const Record& record) {
  return record.value.size() + (record.key ? record.key->size() : 0);
}

}  // namespace

Delivery::Delivery(const Pipeline& pipeline, Format& format, Sink& sink, StatusBoard& board,
                   std::function<void()> check)
    : pipeline_(pipeline),
      router_(pipeline),
      format_(format),
      sink_(sink),
      board_(board),
      check_(std::move(check)),
      dead_letters_(pipeline.kafka.dead_letter_topic) {}

void Delivery::Prepare(const Transaction& transaction, const ChangeContext& first,
                       const CopyPlan* plan) {
  first_ = first;
  copied_ = plan == nullptr;
  tables_.clear();
  bool doubtful = transaction.has_flaw();
  for (const auto& schema : transaction.schemas()) {
    const TableCopy* copy =
        copied_ || !plan->owed.contains(schema->id) ? nullptr : &plan->owed.at(schema->id);
    if (copy != nullptr && !copy->begun) {
      tables_.push_back(nullptr);
      continue;
    }
    Table& table = TableOf(schema, transaction);
    table.being_copied = copy != nullptr;
    tables_.push_back(&table);
    doubtful =
        doubtful || kMostGrowth * transaction.largest_change_bytes() + table.overhead > table.limit;
  }
  if (doubtful && !pipeline_.dead_letters) Encode(transaction, true, [](const Record&) {});
}

Delivery::Sent Delivery::Send(const Transaction& transaction, const std::function<void()>& pace) {
  // A record that passed Prepare can have gained a digit in its id since. The sink has room for
  // that, and refusing it now would tear the transaction.
  const bool check_size = pipeline_.dead_letters;
  return Encode(transaction, check_size, [&](const Record& record) {
    if (pace) pace();
    sink_.Write(record);
    board_.CountRows(1);
  });
}

Delivery::Table& Delivery::TableOf(const std::shared_ptr<const TableSchema>& schema,
                                   const Transaction& transaction) {
  if (const auto found = known_.find(schema.get()); found != known_.end()) return found->second;
  std::erase_if(known_, [&](const auto& entry) {
    const auto& earlier = entry.second.schema;
    return earlier->name == schema->name && std::ranges::count(transaction.schemas(), earlier) == 0;
  });
  TablePlan plan = router_.Plan(schema);
  const std::size_t limit = sink_.Open(plan.topic);
  return known_[schema.get()] = {schema, format_.Prepare(std::move(plan)), limit,
                                 OverheadOf(*schema)};
}

template <typename OnRecord>
Delivery::Sent Delivery::Encode(const Transaction& transaction, bool check_size,
                                OnRecord on_record) {
  Sent sent;
  ChangeContext context = first_;
  const auto emit = [&](const Table& table, const Change& change, bool copied) {
    Record record = RecordOf(table, change, context, check_size);
    record.snapshot = copied;
    on_record(record);
  };
  std::uint64_t& ordinal = context.position.ordinal;
  Transaction::Cursor cursor(transaction);
  for (std::uint64_t count = 0; const Change* change = cursor.Next(); ++count, ++ordinal) {
    if (count % kChangesBetweenChecks == 0) {
      check_();
      context.sent_at = WallNow();
    }
    const Table* table = tables_[cursor.schema_index()];
    if (table == nullptr) continue;
    emit(*table, *change, copied_);
    if (!table->being_copied || change->flaw != Flaw::kNone || !ChangesKey(*change)) continue;
    // The row may have moved from the part that is not yet copied into the part that is, and a
    // consumer ignores an update of a row that it never got.
    if (std::ranges::all_of(change->after, &Value::known)) {
      ++ordinal;
      emit(*table, {.schema = change->schema, .after = change->after}, true);
    } else {
      sent.to_copy_again.insert(table->schema->id);
    }
  }
  sent.next_ordinal = ordinal;
  return sent;
}

Record Delivery::RecordOf(const Table& table, const Change& change, const ChangeContext& context,
                          bool check_size) {
  const Position& position = context.position;
  if (change.flaw != Flaw::kNone) return SetAside(change, position, ErrorFor(change, position));
  const Record record = table.encoder->Encode(change, context);
  if (!check_size || SizeOf(record) <= table.limit) return record;
  return SetAside(
      change, position,
      Error(kRecordTooLarge, "in {}, {} takes {} bytes, and the topic {} has room for {}",
            table.schema->name.ToString(), position.Describe(), SizeOf(record), record.topic,
            table.limit));
}

Record Delivery::SetAside(const Change& change, const Position& position, const Error& why) {
  if (!pipeline_.dead_letters) throw Error(why);
  board_.CountDeadLetter(why);
  return dead_letters_.Encode(change, position, why, sink_.Open(pipeline_.kafka.dead_letter_topic));
}

}  // namespace vastcdc
