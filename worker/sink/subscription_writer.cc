#include "worker/sink/subscription_writer.h"

#include <algorithm>

#include "worker/model/columns.h"

namespace vastcdc {
namespace {

constexpr std::uint64_t kRowsBetweenChecks = 1024;

CopyMarks MarksOfRow(const CopyMarks& batch, bool first, bool last) {
  return {first && batch.first_of_table, last && batch.last_of_table, first && batch.first_of_all,
          last && batch.last_of_all};
}

bool HasRuleKey(const TableRule& rule) { return !rule.key.empty(); }

}  // namespace

SubscriptionWriter::SubscriptionWriter(const Pipeline& pipeline, const Format& format,
                                       const SchemaChangeEncoder* schema_encoder,
                                       CountingOutput& output, StatusTracker& tracker,
                                       const WaitContext& wait)
    : pipeline_(pipeline),
      schema_encoder_(schema_encoder),
      output_(output),
      tracker_(tracker),
      wait_(wait),
      stride_(format.stride()),
      splits_key_changes_(format.splits_key_changes()),
      splits_rule_keys_(splits_key_changes_ &&
                        std::ranges::any_of(pipeline.tables.rules, HasRuleKey)),
      routes_(format, output),
      encoder_(format.NewEncoder()),
      checker_(*encoder_),
      dead_letters_(pipeline.kafka.dead_letter_topic) {}

void SubscriptionWriter::Check(const Batch& batch, const Position& first,
                               const Subscription& subscription) {
  batch_ = &batch;
  first_ = {.position = first,
            .source = batch.info ? *batch.info : SourceInfo{.committed_at = WallNow()},
            .origin = batch.origin,
            .former_table = batch.former_table,
            .token = batch.end.token};
  if (batch.empty()) return;
  const Transaction& changes = *batch.changes;
  // No change takes more than two strides.
  first_.position.ordinal += 2 * stride_ * changes.replaced();
  targets_.clear();
  bool doubtful = changes.has_row_error();
  bool large = false;
  for (const auto& schema : changes.schemas()) {
    const TableSnapshot* snapshot =
        batch.origin == Origin::kStream ? subscription.SnapshotOf(schema->id) : nullptr;
    if (snapshot != nullptr && snapshot->pending()) {
      targets_.emplace_back();
      continue;
    }
    RoutedTable& table = routes_.Find(subscription, schema, changes);
    targets_.push_back({&table, snapshot != nullptr});
    doubtful = doubtful || table.route.needs_more_than_key() || table.prepared->can_refuse();
    large = large || !table.SurelyFits(changes.largest_change_bytes());
  }
  if (!(doubtful || large) || pipeline_.dead_letters) return;
  Walk({}, [&](RoutedChange change) {
    std::optional<Error> refusal = checker_.CheckValues(change);
    std::span<const Record> unused;
    if (!refusal && large) refusal = checker_.EncodeToFit(change, unused);
    if (refusal) throw Error(*refusal);
  });
}

Sink::Written SubscriptionWriter::Write() {
  if (batch_->empty()) {
    first_.sent_at = WallNow();
    return {first_.position.ordinal +
            schema_encoder_->Write(batch_->schema_changes, first_, *encoder_, output_)};
  }
  Sink::Written written;
  const auto schema_changes =
      schema_encoder_ != nullptr ? batch_->schema_changes : std::span<const SchemaChange>();
  written.next_ordinal = Walk(schema_changes, [&](RoutedChange change) {
    if (!Send(change)) ++written.dead_letters;
    tracker_.CountRows(1);
  });
  ChangeContext end = first_;
  end.position.ordinal = written.next_ordinal;
  // A format may end a batch with a record past its last change.
  std::ignore = output_.TakeNextOrdinal();
  encoder_->Finish(end, output_);
  written.next_ordinal = std::max(written.next_ordinal, output_.TakeNextOrdinal());
  return written;
}

template <typename Visit>
std::uint64_t SubscriptionWriter::Walk(std::span<const SchemaChange> schema_changes, Visit visit) {
  const bool has_lead = schema_encoder_ != nullptr && first_.origin == Origin::kStream;
  const std::uint64_t lead = has_lead ? schema_encoder_->lead() : 0;
  const Transaction& changes = *batch_->changes;
  ChangeContext context = first_;
  Transaction::Cursor cursor(changes);
  for (std::uint64_t count = 0; const Change* change = cursor.Next(); ++count) {
    if (count % kRowsBetweenChecks == 0) {
      if (count > 0) wait_.Check();
      first_.sent_at = context.sent_at = WallNow();
    }
    if (!schema_changes.empty() && schema_changes.front().at == count) {
      const auto later = std::ranges::upper_bound(schema_changes, count, {}, &SchemaChange::at);
      schema_encoder_->Write({schema_changes.begin(), later}, context, *encoder_, output_);
      schema_changes = {later, schema_changes.end()};
    }
    context.position.ordinal += lead;
    const Target& target = targets_[cursor.schema_index()];
    context.marks = MarksOfRow(batch_->marks, count == 0, count + 1 == changes.size());
    if (target.table != nullptr && change->row_error != RowError::kMisread) {
      Expand(target, *change, context, visit);
    }
    context.position.ordinal += PositionsOf(*change);
  }
  return context.position.ordinal;
}

template <typename Visit>
void SubscriptionWriter::Expand(const Target& target, const Change& change, ChangeContext context,
                                Visit& visit) {
  Route& route = target.table->route;
  const auto send = [&](const Change& shown) {
    visit(RoutedChange{*target.table, change, shown, context, batch_->end.token});
  };
  if (route.Sends(change.operation)) {
    const bool repair = context.origin == Origin::kRepair;
    const Change shown = repair ? route.TransformRepair(change) : route.Transform(change);
    if (Splits(route.plan(), shown)) {
      send({.operation = Operation::kDelete,
            .schema = shown.schema,
            .before = shown.before,
            .log_position = shown.log_position});
      context.position.ordinal += stride_;
      return send(
          {.schema = shown.schema, .after = shown.after, .log_position = shown.log_position});
    }
    send(shown);
  }
  if (!target.being_copied || change.row_error != RowError::kNone || !ChangesKey(change)) return;
  // The row may have moved from the part that is not yet copied into the part that is, and a
  // consumer ignores an update of a row that it never got.
  if (!route.Sends(Operation::kInsert) || !std::ranges::all_of(change.after, &Value::known)) return;
  context.position.ordinal += stride_;
  context.origin = Origin::kCopy;
  send(route.Transform(
      {.schema = change.schema, .after = change.after, .log_position = change.log_position}));
}

// An update that may be followed by an insert takes the second stride whether or not it is used, so
// that no position depends on how far a copy has come. To take fewer than an earlier release would
// make consumers drop changes that are sent again after an upgrade.
std::uint64_t SubscriptionWriter::PositionsOf(const Change& change) const {
  if (change.operation != Operation::kUpdate || change.row_error != RowError::kNone) return stride_;
  // A repair has the rule's columns, and keeps its row's own key.
  const bool moves = splits_rule_keys_ || (first_.origin != Origin::kRepair && ChangesKey(change));
  return (moves ? 2 : 1) * stride_;
}

// Where either half would be withheld, or the insert would lack a large value that the source left
// out, only the update lets a consumer keep the row.
bool SubscriptionWriter::Splits(const TablePlan& plan, const Change& shown) const {
  return shown.operation == Operation::kUpdate && shown.row_error == RowError::kNone &&
         splits_key_changes_ && ChangesAny(shown, plan.schema->key) && plan.sends_deletes &&
         plan.sends_inserts && std::ranges::all_of(shown.after, &Value::known);
}

bool SubscriptionWriter::Send(RoutedChange& change) {
  std::span<const Record> records;
  if (pipeline_.dead_letters) {
    std::optional<Error> refusal = checker_.CheckValues(change);
    if (!refusal) refusal = checker_.EncodeToFit(change, records);
    if (refusal) {
      SendDeadLetter(change, *refusal);
      return false;
    }
  } else if (change.context.origin != Origin::kRepair || checker_.EncodeToFit(change, records)) {
    // A record that passed Check can have gained a digit in its id since. The sink has room for
    // that, and refusing it now would tear the transaction.
    records = encoder_->Encode(*change.table.prepared, change.shown, change.context);
  }
  encoder_->Emit(*change.table.prepared, records, change.shown, change.context, output_);
  return true;
}

void SubscriptionWriter::SendDeadLetter(const RoutedChange& change, const Error& why) {
  tracker_.CountDeadLetter(why);
  Record letter =
      dead_letters_.Encode(change.table.schema->name, change.shown, change.context.position, why,
                           output_.MaxRecordBytes(pipeline_.kafka.dead_letter_topic));
  letter.snapshot = change.context.origin != Origin::kStream;
  output_.Write(letter);
}

}  // namespace vastcdc
