#include "worker/sink/encoding_sink.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/format/causes.h"
#include "worker/model/causes.h"
#include "worker/model/columns.h"
#include "worker/model/row_size.h"

namespace vastcdc {
namespace {

constexpr std::uint64_t kChangesBetweenChecks = 1024;
// JSON can take six bytes for one, and a value can be in both the key and the message.
constexpr std::size_t kMostGrowth = 16;
// Punctuation, type names, and numbers that grow when they are written out in full.
constexpr std::size_t kColumnAllowance = 1024;
constexpr std::size_t kLongestNamedKey = 200;
constexpr std::size_t kLongestSmallValue = 256;

std::size_t OverheadOf(const TableSchema& schema) {
  std::size_t names = schema.name.schema.size() + schema.name.table.size();
  for (const Column& column : schema.columns) {
    names += 3 * column.name.size();
    for (const std::string& label : column.type.labels) names += label.size() + 1;
  }
  return kMostGrowth * names + kColumnAllowance * (schema.columns.size() + 1);
}

CopyMarks MarksOfRow(const CopyMarks& batch, bool first, bool last) {
  return {first && batch.first_of_table, last && batch.last_of_table, first && batch.first_of_all,
          last && batch.last_of_all};
}

// The one place where an error shows values, since nothing else would find the row.
std::string KeyClause(const Route& route, const Change& shown) {
  if (route.hides_key() || route.plan().identity.empty()) return "";
  TableSchema schema = *shown.schema;
  schema.key = route.plan().identity;
  Change keyed = shown;
  keyed.schema = &schema;
  std::string key = RawKey(keyed);
  if (key.size() > kLongestNamedKey) {
    key.resize(kLongestNamedKey);
    while (!IsUtf8(key)) key.pop_back();
    key += "...";
  }
  return fmt::format(", to the row {},", key);
}

// An update keeps its old key. A delete keeps its small values too, which may choose its partition.
RowView TrimOldRow(const TablePlan& plan, const Change& repair, std::vector<Value>& values) {
  values.assign(repair.before.begin(), repair.before.end());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::ranges::count(plan.identity, i) + std::ranges::count(plan.schema->key, i) > 0)
      continue;
    if (repair.after.empty() && values[i].text.size() <= kLongestSmallValue) continue;
    values[i] = {Value::State::kAbsent, {}};
  }
  return values;
}

bool HasRuleKey(const TableRule& rule) { return !rule.key.empty(); }

}  // namespace

EncodingSink::EncodingSink(const Pipeline& pipeline, Subscription& subscription, Format& format,
                           Sink& sink, StatusTracker& tracker, std::function<void()> check)
    : pipeline_(pipeline),
      subscription_(subscription),
      format_(format),
      sink_(sink),
      tracker_(tracker),
      check_(std::move(check)),
      splits_rule_keys_(format.splits_key_changes() &&
                        std::ranges::any_of(pipeline.tables.rules, HasRuleKey)),
      dead_letters_(pipeline.kafka.dead_letter_topic) {}

void EncodingSink::Prepare(const Transaction& transaction, const ChangeContext& first,
                           const CopyPlan& plan) {
  first_ = first;
  // No change takes more than two strides.
  first_.position.ordinal += 2 * format_.stride() * transaction.replaced();
  tables_.clear();
  bool doubtful = transaction.has_row_error();
  bool large = false;
  for (const auto& schema : transaction.schemas()) {
    const auto copy =
        first.origin == Origin::kStream ? plan.owed.find(schema->id) : plan.owed.end();
    if (copy != plan.owed.end() && !copy->second.begun) {
      tables_.push_back(nullptr);
      continue;
    }
    // A table can be admitted without a change of its own.
    if (const auto cached = known_.find(schema.get()); cached != known_.end() &&
                                                       cached->second.route.left_out_for() &&
                                                       plan.known.contains(schema->id)) {
      known_.erase(cached);
    }
    Table& table = TableOf(schema, transaction);
    table.being_copied = copy != plan.owed.end();
    tables_.push_back(&table);
    doubtful = doubtful || table.route.needs_more_than_key() || table.encoder->can_refuse();
    large =
        large || kMostGrowth * transaction.largest_change_bytes() + table.overhead > table.limit;
  }
  if (!(doubtful || large) || pipeline_.dead_letters) return;
  Walk(transaction,
       [&](Table& table, const Change& change, Change shown, const ChangeContext& context) {
         std::optional<Error> refusal = Inspect(table, change, shown, context.position);
         if (!refusal && large) EncodeToFit(table, shown, context, refusal);
         if (refusal) throw Error(*refusal);
       });
}

EncodingSink::Sent EncodingSink::Send(const Transaction& transaction,
                                      const std::function<void()>& pace) {
  past_last_record_ = 0;
  Sent sent = Walk(transaction, [&](Table& table, const Change& change, Change shown,
                                    const ChangeContext& context) {
    if (pace) pace();
    const bool prepared = !pipeline_.dead_letters;
    std::optional<Error> refusal;
    if (!prepared) refusal = Inspect(table, change, shown, context.position);
    std::span<const Record> records;
    if (!refusal && (!prepared || context.origin == Origin::kRepair)) {
      records = EncodeToFit(table, shown, context, refusal);
    }
    // A record that passed Prepare can have gained a digit in its id since. The sink has room for
    // that, and refusing it now would tear the transaction.
    if (prepared && records.empty()) {
      refusal.reset();
      records = table.encoder->Encode(shown, context);
    }
    if (refusal) {
      tracker_.CountDeadLetter(*refusal);
      Record letter = dead_letters_.Encode(change.schema->name, shown, context.position, *refusal,
                                           MaxRecordBytes(pipeline_.kafka.dead_letter_topic));
      letter.snapshot = context.origin != Origin::kStream;
      Write(letter);
    } else {
      table.encoder->Emit(records, shown, context, *this);
    }
    tracker_.CountRows(1);
  });
  ChangeContext end = first_;
  end.position.ordinal = sent.next_ordinal;
  format_.Finish(end, *this);
  sent.next_ordinal = std::max(sent.next_ordinal, past_last_record_);
  return sent;
}

std::size_t EncodingSink::MaxRecordBytes(std::string_view topic) {
  auto found = rooms_.find(topic);
  if (found == rooms_.end()) found = rooms_.emplace(topic, sink_.Open(std::string(topic))).first;
  return found->second;
}

void EncodingSink::Write(const Record& record) {
  sink_.Write(record);
  tracker_.CountBytes(record.size());
  past_last_record_ = std::max(past_last_record_, record.position.ordinal + 1);
}

EncodingSink::Table& EncodingSink::TableOf(const std::shared_ptr<const TableSchema>& schema,
                                           const Transaction& transaction) {
  if (const auto found = known_.find(schema.get()); found != known_.end()) return found->second;
  std::erase_if(known_, [&](const auto& entry) {
    const auto& earlier = entry.second.schema;
    return earlier->name == schema->name && std::ranges::count(transaction.schemas(), earlier) == 0;
  });
  Table table{schema, subscription_.Plan(*schema)};
  const TablePlan& plan = table.route.plan();
  table.encoder = format_.Prepare(plan);
  table.limit = MaxRecordBytes(plan.topic);
  table.overhead = OverheadOf(*plan.schema) + table.encoder->extra_bytes();
  return known_[schema.get()] = std::move(table);
}

template <typename Visit>
EncodingSink::Sent EncodingSink::Walk(const Transaction& transaction, Visit visit) {
  Sent sent;
  ChangeContext context = first_;
  Transaction::Cursor cursor(transaction);
  for (std::uint64_t count = 0; const Change* change = cursor.Next(); ++count) {
    if (count % kChangesBetweenChecks == 0) {
      check_();
      first_.sent_at = context.sent_at = WallNow();
    }
    Table* table = tables_[cursor.schema_index()];
    context.marks = MarksOfRow(first_.marks, count == 0, count + 1 == transaction.size());
    if (table != nullptr && !Transform(*table, *change, context, visit)) {
      sent.to_copy_again.insert(table->schema->id);
    }
    context.position.ordinal += PositionsOf(*change);
  }
  sent.next_ordinal = context.position.ordinal;
  return sent;
}

template <typename Visit>
bool EncodingSink::Transform(Table& table, const Change& change, ChangeContext context,
                             Visit& visit) {
  if (change.row_error != RowError::kNone && misread_.contains(table.schema->id)) return true;
  Route& route = table.route;
  if (route.Sends(change.operation)) {
    const bool repair = context.origin == Origin::kRepair;
    const Change shown = repair ? route.TransformRepair(change) : route.Transform(change);
    if (Splits(table, shown)) {
      visit(table, change, {Operation::kDelete, shown.schema, shown.before, {}, {}, 0, shown.lsn},
            context);
      context.position.ordinal += format_.stride();
      visit(table, change, {.schema = shown.schema, .after = shown.after, .lsn = shown.lsn},
            context);
      return true;
    }
    visit(table, change, shown, context);
  }
  if (!table.being_copied || change.row_error != RowError::kNone || !ChangesKey(change))
    return true;
  // The row may have moved from the part that is not yet copied into the part that is, and a
  // consumer ignores an update of a row that it never got.
  if (!std::ranges::all_of(change.after, &Value::known)) return false;
  context.position.ordinal += format_.stride();
  context.origin = Origin::kCopy;
  const Change insert{.schema = change.schema, .after = change.after, .lsn = change.lsn};
  if (route.Sends(Operation::kInsert)) visit(table, insert, route.Transform(insert), context);
  return true;
}

// An update that may be followed by an insert takes the second stride whether or not it is used, so
// that no position depends on how far a copy has come. To take fewer than an earlier release would
// make consumers drop changes that are sent again after an upgrade.
std::uint64_t EncodingSink::PositionsOf(const Change& change) const {
  if (change.operation != Operation::kUpdate || change.row_error != RowError::kNone)
    return format_.stride();
  // A repair has the rule's columns, and keeps its row's own key.
  const bool moves = splits_rule_keys_ || (first_.origin != Origin::kRepair && ChangesKey(change));
  return (moves ? 2 : 1) * format_.stride();
}

// Where either half would be withheld, or the insert would lack a large value that the source left
// out, only the update lets a consumer keep the row.
bool EncodingSink::Splits(const Table& table, const Change& shown) const {
  const TablePlan& plan = table.route.plan();
  return shown.operation == Operation::kUpdate && shown.row_error == RowError::kNone &&
         format_.splits_key_changes() && ChangesAny(shown, plan.schema->key) &&
         plan.sends_deletes && plan.sends_inserts &&
         std::ranges::all_of(shown.after, &Value::known);
}

std::optional<Error> EncodingSink::Inspect(Table& table, const Change& change, const Change& shown,
                                           const Position& position) {
  if (shown.row_error != RowError::kNone) {
    Change flawed = change;
    flawed.row_error = shown.row_error;
    return ErrorFor(flawed, position);
  }
  const std::optional<std::size_t> column = table.encoder->FindUnsupported(shown);
  if (!column) return std::nullopt;
  if (shown.after.empty() && !shown.before[*column].known()) {
    return Error(kKeyMissing, "in {}, {} lacks the old value of {}, which its record needs",
                 table.schema->name.ToString(), position.Describe(),
                 shown.schema->columns[*column].name);
  }
  const bool left_out = !shown.after.empty() && !shown.after[*column].known();
  return Error(
      kUnsupportedValue, "in {}, {} {} {} that the format has no form for",
      table.schema->name.ToString(), position.Describe(),
      left_out ? "has, for want of REPLICA IDENTITY FULL, an unchanged value in" : "has a value in",
      shown.schema->columns[*column].name);
}

std::span<const Record> EncodingSink::EncodeToFit(Table& table, Change& shown,
                                                  const ChangeContext& context,
                                                  std::optional<Error>& refusal) {
  std::span<const Record> records;
  std::size_t size = 0;
  const auto fits = [&] {
    size = LeastRecordBytes(shown);
    records =
        size > table.limit ? std::span<const Record>() : table.encoder->Encode(shown, context);
    if (!records.empty()) size = std::ranges::max(records, {}, &Record::size).size();
    return size <= table.limit;
  };
  if (fits()) return records;
  const TablePlan& plan = table.route.plan();
  if (context.origin == Origin::kRepair && !shown.before.empty() && !plan.identity.empty()) {
    shown.before = TrimOldRow(plan, shown, trimmed_);
    if (fits()) return records;
  }
  refusal = Error(kRecordTooLarge, "in {}, {}{} takes {}{} bytes, and the topic {} has room for {}",
                  table.schema->name.ToString(), context.position.Describe(),
                  KeyClause(table.route, shown), records.empty() ? "at least " : "", size,
                  plan.topic, table.limit);
  return {};
}

}  // namespace vastcdc
