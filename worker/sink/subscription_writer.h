#pragma once

#include <memory>
#include <vector>

#include "worker/format/dead_letter.h"
#include "worker/sink/change_checker.h"
#include "worker/sink/counting_output.h"
#include "worker/sink/route_cache.h"
#include "worker/sink/sink.h"

namespace vastcdc {

// A walk through a batch, which all its subscriptions share.
struct BatchWalk {
  ChangeContext context;  // Each subscription sets its own ordinal and marks.
  std::uint64_t first_ordinal = 0;
  std::uint64_t replaced = 0;  // As in Transaction.
  // Of the changes before the current one. A position follows from these, so a subscription need
  // not look at the rows of others, and it does not depend on which changes were dropped.
  std::uint64_t changes = 0;
  std::uint64_t updates = 0;
  std::uint64_t key_changes = 0;

  void Pass(const Change& change);
};

class SubscriptionWriter;

// Where the changes of one version of a table go, in one subscription.
struct Target {
  SubscriptionWriter* writer = nullptr;
  RoutedTable* table = nullptr;
  bool being_copied = false;
  std::vector<RowFilter> only;  // As in TableSnapshot.
};

// Turns changes into the records of one subscription, and gives each record its position. Its
// arguments must outlive it.
class SubscriptionWriter {
 public:
  // `schema_encoder` may be null.
  SubscriptionWriter(const Pipeline& pipeline, const Format& format,
                     std::unique_ptr<const SchemaChangeEncoder> schema_encoder,
                     CountingOutput output);

  // For one of the batch's schemas. Nothing if its changes are dropped. The target lasts until
  // another version of the table is aimed at.
  [[nodiscard]] std::optional<Target> Aim(const Subscription& subscription, const SchemaPtr& schema,
                                          const Batch& batch);

  // Throws if the change would stop the pipeline. It writes nothing.
  void Check(const Target& target, const Change& change, BatchWalk& walk, bool may_be_large);
  // Returns how many dead letters it has made.
  std::uint64_t Write(const Target& target, const Change& change, BatchWalk& walk);
  // Before the walk's current change. Returns the ordinal past them.
  std::uint64_t Write(std::span<const SchemaChange> changes, BatchWalk& walk);
  // After the walk. Returns the ordinal past all that the batch has taken.
  std::uint64_t Finish(BatchWalk& walk);

  // For the batch in hand, which has so many changes.
  void SetMarks(const CopyMarks& marks, std::uint64_t size) {
    marks_ = marks;
    batch_size_ = size;
  }
  [[nodiscard]] bool stops_on_bad_rows() const { return !pipeline_.dead_letters; }

 private:
  // Calls `visit` with each RoutedChange that is to be sent of the change: none, one or two.
  template <typename Visit>
  void Expand(const Target& target, const Change& logged, BatchWalk& walk, Visit visit);
  [[nodiscard]] std::uint64_t OrdinalAt(const BatchWalk& walk) const;
  [[nodiscard]] std::uint64_t LeadIn(const BatchWalk& walk) const {
    return walk.context.origin == Origin::kStream ? lead_ : 0;
  }
  [[nodiscard]] bool Splits(const TablePlan& plan, const Change& shown) const;
  // False if it became a dead letter.
  bool Send(RoutedChange& change);
  void SendDeadLetter(const RoutedChange& change, const Error& why);

  const Pipeline& pipeline_;
  const std::unique_ptr<const SchemaChangeEncoder> schema_encoder_;
  CountingOutput output_;
  const std::uint64_t stride_;
  const std::uint64_t lead_;
  const bool splits_key_changes_;
  const bool splits_rule_keys_;
  RouteCache routes_;
  const std::unique_ptr<Encoder> encoder_;
  ChangeChecker checker_;
  DeadLetterEncoder dead_letters_;

  CopyMarks marks_;
  std::uint64_t batch_size_ = 0;
  bool has_encoded_ = false;  // Since the last Finish.
};

}  // namespace vastcdc
