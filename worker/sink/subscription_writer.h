#pragma once

#include <memory>
#include <vector>

#include "common/base/wait_context.h"
#include "worker/format/dead_letter.h"
#include "worker/sink/change_checker.h"
#include "worker/sink/counting_output.h"
#include "worker/sink/route_cache.h"
#include "worker/sink/sink.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// Turns batches into the records of one subscription, and gives each record its position. Its
// arguments must outlive it.
class SubscriptionWriter {
 public:
  // `schema_encoder` may be null.
  SubscriptionWriter(const Pipeline& pipeline, const Format& format,
                     const SchemaChangeEncoder* schema_encoder, CountingOutput& output,
                     StatusTracker& tracker, const WaitContext& wait);

  // Throws if any change would stop the pipeline. It writes nothing.
  void Check(const Batch& batch, const Position& first, const Subscription& subscription);
  // Writes the batch that was checked last. The ordinal is past those that it took.
  Sink::Written Write();

 private:
  struct Target {
    RoutedTable* table = nullptr;  // Null if its changes are dropped.
    bool being_copied = false;
  };

  // Calls `visit` with each RoutedChange that is to be sent, and returns the next ordinal. On the
  // way, it writes `schema_changes`.
  template <typename Visit>
  std::uint64_t Walk(std::span<const SchemaChange> schema_changes, Visit visit);
  // The same for one change, which may be visited twice.
  template <typename Visit>
  void Expand(const Target& target, const Change& change, ChangeContext context, Visit& visit);
  [[nodiscard]] std::uint64_t PositionsOf(const Change& change) const;
  [[nodiscard]] bool Splits(const TablePlan& plan, const Change& shown) const;
  // False if it became a dead letter.
  bool Send(RoutedChange& change);
  void SendDeadLetter(const RoutedChange& change, const Error& why);

  const Pipeline& pipeline_;
  const SchemaChangeEncoder* const schema_encoder_;
  CountingOutput& output_;
  StatusTracker& tracker_;
  const WaitContext& wait_;
  const std::uint64_t stride_;
  const bool splits_key_changes_;
  const bool splits_rule_keys_;
  RouteCache routes_;
  const std::unique_ptr<Encoder> encoder_;
  ChangeChecker checker_;
  DeadLetterEncoder dead_letters_;

  // Of the batch that was checked last.
  const Batch* batch_ = nullptr;
  ChangeContext first_;
  std::vector<Target> targets_;  // For each of its schemas.
};

}  // namespace vastcdc
