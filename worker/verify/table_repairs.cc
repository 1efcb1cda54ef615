#include "worker/verify/table_repairs.h"

#include <algorithm>
#include <numeric>

#include "common/spec/repairs.h"
#include "common/spec/sends_truncate.h"
#include "worker/schema/storage.h"
#include "worker/verify/row_scopes.h"

namespace vastcdc::verify {
namespace {

TableRule::Operations AllowedOperations(const TableRule::Operations& after_ddl,
                                        Repair::Trigger trigger, const TableSnapshot* snapshot) {
  using enum TableRule::Operation;
  const bool after_a_loss_or_asked = trigger != Repair::Trigger::kDdl;
  TableRule::Operations allowed = after_ddl;
  if (after_a_loss_or_asked && !IsArchive(after_ddl)) allowed.insert(kDelete);
  if (after_a_loss_or_asked || snapshot->kind == TableSnapshot::Kind::kResyncForCopy) {
    allowed.insert({kInsert, kUpdate});
  }
  return allowed;
}

}  // namespace

TableRepairs::TableRepairs(const Pipeline& pipeline, const Subscription& subscription,
                           const TopicComparison::Table& table, bool lacks_records)
    : table_(table),
      repair_(RepairOf(subscription, table.schema->id)),
      keyed_(!table.route.plan().identity.empty()),
      lacks_records_(lacks_records),
      copied_(!subscription.ChangesOnlySince(table.schema->id)),
      sends_ddl_(SendsDdl(pipeline.kafka)),
      allowed_(AllowedOperations(RepairsFor(pipeline, table.schema->name), repair_.trigger,
                                 subscription.SnapshotOf(table.schema->id))),
      only_reports_(repair_.trigger == Repair::Trigger::kDdl &&
                    RepairsFor(pipeline, table.schema->name).empty()),
      ddl_hides_changes_(subscription.Tracks(table.schema->id) &&
                         schema::DdlHidesChanges(*subscription.tables(), table.schema->id)) {}

std::optional<Change> TableRepairs::Take(const Difference& difference) {
  using enum Difference::Kind;
  if (difference.kind == kUnmatchedUpdate) {
    has_unmatched_update_ = !lacks_records_;
    return std::nullopt;
  }
  std::optional<Change> repair =
      difference.kind == kMissing
          ? ForMissingRow(difference)
          : Change{difference.kind == kExtra ? Operation::kDelete : Operation::kUpdate, nullptr,
                   difference.in_topic, difference.in_table};
  if (!repair) return std::nullopt;
  // An extra row may be an earlier version of one that cannot be told. Of a row that cannot be
  // sent, only the key is known.
  if (difference.kind == kExtra ? table_.unidentified > 0
                                : !std::ranges::all_of(difference.in_table, &Value::known)) {
    ++unsendable_;
    return std::nullopt;
  }
  if (Allows(repair->operation)) {
    ++CountOf(repair->operation);
    return repair;
  }
  ++withheld_;
  if (repair->operation != Operation::kDelete && table_.route.Sends(repair->operation)) {
    withholds_writes_ = true;
  }
  return std::nullopt;
}

std::optional<Change> TableRepairs::ForMissingRow(const Difference& difference) {
  const Change insert{.after = difference.in_table};
  if (difference.has_records || (copied_ && !lacks_records_)) return insert;
  if (!keyed_ && lacks_records_) {
    if (difference.scope.any()) ++unconfirmed_;
    return std::nullopt;
  }
  if (difference.scope.added) return insert;
  if (!difference.scope.changed || !lacks_records_) return std::nullopt;
  old_row_.assign(insert.after.size(), {Value::State::kAbsent, {}});
  for (std::size_t i = 0; i < table_.new_columns.size(); ++i) {
    if (table_.new_columns[i] != 0) old_row_[i] = Value();
  }
  for (const std::size_t i : table_.route.plan().identity) old_row_[i] = insert.after[i];
  return Change{Operation::kUpdate, nullptr, old_row_, insert.after};
}

bool TableRepairs::Allows(Operation operation) const {
  static_assert(static_cast<int>(Operation::kDelete) ==
                static_cast<int>(TableRule::Operation::kDelete));
  return table_.route.Sends(operation) &&
         allowed_.contains(static_cast<TableRule::Operation>(operation));
}

bool TableRepairs::Refills() const {
  if (keyed_ || repair_.former || !copied_ || !table_.route.Sends(Operation::kTruncate) ||
      !Allows(Operation::kDelete) || !Allows(Operation::kInsert) || table_.unidentified > 0) {
    return false;
  }
  // In these cases consumers do not have the rows that the records show, so no delete would find
  // its row.
  const bool records_mislead = repair_.topic_lost || (sends_ddl_ && !repair_.changed.empty());
  return unconfirmed_ > 0 || has_unmatched_update_ ||
         (records_mislead && std::reduce(taken_.begin(), taken_.end()) > 0);
}

bool TableRepairs::Keeps(Operation operation) const {
  if (keyed_) return true;
  if (Refills() || unconfirmed_ > 0) return false;
  // A row that has changed is a delete and an insert. One without the other loses or doubles it.
  const Operation other = operation == Operation::kInsert ? Operation::kDelete : Operation::kInsert;
  return repair_.changed.empty() || withheld_ == 0 || Allows(other);
}

snapshot::Repairs::Table TableRepairs::Result() const {
  snapshot::Repairs::Table result{.rows = table_.rows,
                                  .withheld = withheld_,
                                  .unsendable = unsendable_ + table_.unidentified,
                                  .refill = Refills()};
  if (result.refill) return {.rows = table_.rows, .refill = true};
  for (std::size_t i = 0; i < taken_.size(); ++i) {
    if (!Keeps(static_cast<Operation>(i))) result.withheld += taken_.at(i);
  }
  result.rows_unknown = lacks_records_ && repair_.removed && Allows(Operation::kDelete);
  if (unconfirmed_ > 0) {
    result.obstacle =
        "It has no key and its topic lacks older records, so only a TRUNCATE and a copy can repair "
        "it. Give the table a key";
    result.obstacle += copied_ ? ", or let the pipeline send TRUNCATE and request a Resync." : ".";
  } else if (only_reports_ && (result.withheld > 0 || (lacks_records_ && repair_.removed))) {
    result.obstacle = "The manifest's `repair` is empty. Request a Resync to send what differs.";
  } else if (ddl_hides_changes_ && withholds_writes_) {
    result.obstacle =
        "The manifest's `repair` holds back rows, which may be changes that the server left out. "
        "Request a Resync to send them.";
  } else if (result.withheld > withheld_) {
    // Later repairs must remember the change, or they would take its rows for new ones.
    result.obstacle =
        "It has no key, so a changed row needs a DELETE and an INSERT. Allow both, and request a "
        "Resync.";
  }
  return result;
}

}  // namespace vastcdc::verify
