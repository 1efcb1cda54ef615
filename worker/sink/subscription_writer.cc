#include "worker/sink/subscription_writer.h"

#include <algorithm>

#include "worker/model/columns.h"
#include "worker/subscription/filter_plan.h"

namespace vastcdc {
namespace {

CopyMarks MarksOfRow(const CopyMarks& batch, bool first, bool last) {
  return {first && batch.first_of_table, last && batch.last_of_table, first && batch.first_of_all,
          last && batch.last_of_all};
}

bool HasRuleKey(const std::vector<TableRule>& rules) {
  return std::ranges::any_of(rules, [](const TableRule& rule) { return !rule.key.empty(); });
}

// None, and so all rows, if DDL has taken a column away since the request.
std::vector<RowFilter> RequestedRows(const TableSnapshot& snapshot, const TableSchema& schema) try {
  std::vector<RowFilter> filters;
  filters.reserve(snapshot.only.size());
  for (const Where& where : snapshot.only) filters.push_back(PlanRequestFilter(where, schema));
  return filters;
} catch (const Error&) {
  return {};
}

}  // namespace

void BatchWalk::Pass(const Change& change) {
  ++changes;
  if (change.operation != Operation::kUpdate || change.row_error != RowError::kNone) return;
  ++updates;
  // A repair has the rule's columns, and keeps its row's own key.
  if (context.origin != Origin::kRepair && ChangesKey(change)) ++key_changes;
}

SubscriptionWriter::SubscriptionWriter(const Pipeline& pipeline, const Format& format,
                                       std::unique_ptr<const SchemaChangeEncoder> schema_encoder,
                                       CountingOutput output)
    : pipeline_(pipeline),
      schema_encoder_(std::move(schema_encoder)),
      output_(std::move(output)),
      stride_(format.stride()),
      lead_(schema_encoder_ ? schema_encoder_->lead() : 0),
      splits_key_changes_(format.splits_key_changes()),
      splits_rule_keys_(splits_key_changes_ &&
                        (HasRuleKey(pipeline.tables.rules) || HasRuleKey(TopRules(pipeline)))),
      routes_(format, output_),
      encoder_(format.NewEncoder()),
      checker_(*encoder_),
      dead_letters_(pipeline.kafka.dead_letter_topic) {}

std::optional<Target> SubscriptionWriter::Aim(const Subscription& subscription,
                                              const SchemaPtr& schema, const Batch& batch) try {
  const bool is_streamed = batch.origin == Origin::kStream;
  const TableSnapshot* snapshot = subscription.SnapshotOf(schema->id);
  if (is_streamed &&
      (!subscription.Selects(schema->name) || subscription.DropsChangesOf(schema->id)))
    return std::nullopt;
  Target target{this, &routes_.Find(subscription, schema, *batch.changes),
                is_streamed && snapshot != nullptr};
  if (batch.origin == Origin::kCopy && snapshot != nullptr)
    target.only = RequestedRows(*snapshot, *schema);
  return target;
} catch (const Error& error) {
  throw Blame(pipeline_, error);
}

void SubscriptionWriter::Check(const Target& target, const Change& change, BatchWalk& walk,
                               bool may_be_large) {
  Expand(target, change, walk, [&](RoutedChange routed) {
    std::optional<Error> refusal = checker_.CheckValues(routed);
    std::span<const Record> unused;
    if (!refusal && may_be_large) refusal = checker_.EncodeToFit(routed, unused);
    if (refusal) throw Blame(pipeline_, *refusal);
  });
}

std::uint64_t SubscriptionWriter::Write(const Target& target, const Change& change,
                                        BatchWalk& walk) {
  std::uint64_t dead_letters = 0;
  Expand(target, change, walk, [&](RoutedChange routed) {
    if (!Send(routed)) ++dead_letters;
    output_.CountRow();
  });
  return dead_letters;
}

std::uint64_t SubscriptionWriter::Write(std::span<const SchemaChange> changes, BatchWalk& walk) {
  const std::uint64_t ordinal = walk.context.position.ordinal = OrdinalAt(walk);
  if (!schema_encoder_) return ordinal;
  walk.context.marks = {};
  return ordinal + schema_encoder_->Write(changes, walk.context, *encoder_, output_);
}

std::uint64_t SubscriptionWriter::Finish(BatchWalk& walk) {
  const std::uint64_t end = OrdinalAt(walk);
  if (!std::exchange(has_encoded_, false)) return end;
  walk.context.position.ordinal = end;
  walk.context.marks = {};
  // A format may end a batch with a record past its last change.
  std::ignore = output_.TakeNextOrdinal();
  encoder_->Finish(walk.context, output_);
  return std::max(end, output_.TakeNextOrdinal());
}

template <typename Visit>
void SubscriptionWriter::Expand(const Target& target, const Change& logged, BatchWalk& walk,
                                Visit visit) {
  Route& route = target.table->route;
  ChangeContext& context = walk.context;
  const bool is_repair = context.origin == Origin::kRepair;  // The comparison has filtered it.
  const std::optional<Change> narrowed = is_repair ? logged : route.filter().Narrow(logged);
  const auto is_requested = [&](const RowFilter& filter) {
    return filter.Narrow(logged).has_value();
  };
  if (!narrowed || (!target.only.empty() && std::ranges::none_of(target.only, is_requested)))
    return;
  const Change& change = *narrowed;

  context.position.ordinal = OrdinalAt(walk) + LeadIn(walk);
  context.marks = MarksOfRow(marks_, walk.changes == 0, walk.changes + 1 == batch_size_);
  const auto send = [&](const Change& shown, const ChangeContext& at) {
    has_encoded_ = true;
    visit(RoutedChange{*target.table, change, shown, at, context.token});
  };
  if (route.Sends(change.operation)) {
    const Change shown = is_repair ? route.TransformRepair(change) : route.Transform(change);
    if (Splits(route.plan(), shown)) {
      send({.operation = Operation::kDelete,
            .schema = shown.schema,
            .before = shown.before,
            .log_position = shown.log_position},
           context);
      context.position.ordinal += stride_;
      return send(
          {.schema = shown.schema, .after = shown.after, .log_position = shown.log_position},
          context);
    }
    send(shown, context);
  }
  if (!target.being_copied || change.row_error != RowError::kNone || !ChangesKey(change)) return;
  // The row may have moved from the part that is not yet copied into the part that is, and a
  // consumer ignores an update of a row that it never got.
  if (!route.Sends(Operation::kInsert) || !std::ranges::all_of(change.after, &Value::known)) return;
  ChangeContext copied = context;
  copied.position.ordinal += stride_;
  copied.origin = Origin::kCopy;
  send(route.Transform(
           {.schema = change.schema, .after = change.after, .log_position = change.log_position}),
       copied);
}

// An update that may be followed by an insert takes a second stride whether or not it is used, so
// that no position depends on how far a copy has come. To take fewer than an earlier release would
// make consumers drop changes that are sent again after an upgrade.
std::uint64_t SubscriptionWriter::OrdinalAt(const BatchWalk& walk) const {
  const std::uint64_t moves = splits_rule_keys_ ? walk.updates : walk.key_changes;
  return walk.first_ordinal + stride_ * (2 * walk.replaced + walk.changes + moves) +
         LeadIn(walk) * walk.changes;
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
  } else if (change.shown.row_error != RowError::kNone) {
    throw Blame(pipeline_, checker_.CheckValues(change).value());
  } else if (change.context.origin != Origin::kRepair || checker_.EncodeToFit(change, records)) {
    // A record that passed Check can have gained a digit in its id since. The sink has room for
    // that, and refusing it now would tear the transaction.
    records = encoder_->Encode(*change.table.prepared, change.shown, change.context);
  }
  encoder_->Emit(*change.table.prepared, records, change.shown, change.context, output_);
  return true;
}

void SubscriptionWriter::SendDeadLetter(const RoutedChange& change, const Error& why) {
  output_.CountDeadLetter(why);
  Record letter =
      dead_letters_.Encode(change.table.schema->name, change.shown, change.context.position, why,
                           output_.MaxRecordBytes(pipeline_.kafka.dead_letter_topic));
  letter.snapshot = change.context.origin != Origin::kStream;
  output_.Write(letter);
}

}  // namespace vastcdc
