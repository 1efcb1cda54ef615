#pragma once

#include <exception>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "common/base/wait_context.h"
#include "worker/format/format.h"
#include "worker/sink/record_sink.h"
#include "worker/sink/sink.h"
#include "worker/sink/table_fanout.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// Routes and encodes changes, and writes their records. It walks a batch once for all
// subscriptions. They share no topic, so each numbers it from the same first position.
class EncodingSink final : public Sink {
 public:
  // `owners` has the topics that are taken so far. The tracker must outlive it.
  EncodingSink(std::unique_ptr<RecordSink> records, TopicOwners owners, StatusTracker& tracker,
               WaitContext wait);

  // Once for each subscription, before it is written to. The references must outlive the sink.
  // Without `schema_encoder`, it gets no schema changes.
  void Add(const Pipeline& subscription, const Format& format,
           std::unique_ptr<const SchemaChangeEncoder> schema_encoder = nullptr);

  std::optional<Progress> Recover() override;
  void AbortHangingTransactions(const TopicEnds& lost) override;
  Written Write(const Batch& batch, const Position& first,
                std::span<const Recipient> recipients) override;
  void Mark(const Progress& progress) override;
  std::optional<Progress> Durable(Wait wait) override;
  [[nodiscard]] bool failed() const override { return failure_ != nullptr; }
  [[nodiscard]] bool busy() const override { return records_->busy(); }
  [[nodiscard]] bool atomic() const override { return records_->atomic(); }

 private:
  // Schema changes that come together, before so many of the batch's changes.
  struct DdlGroup {
    std::uint64_t at = 0;
    SubscriptionWriter* writer = nullptr;
    std::span<const SchemaChange> changes;
  };

  // The fanouts are kept for as long as the recipients stay as they are.
  void Address(const Batch& batch, std::span<const Recipient> recipients);
  TableFanout& FanoutOf(const SchemaPtr& schema, const Batch& batch,
                        std::span<const Recipient> recipients);
  void Check(const Transaction& changes, BatchWalk walk);
  Written Send(const Batch& batch, std::span<const DdlGroup> ddl, BatchWalk& walk);
  // Calls `visit` with each change that can be read and its fanout, and `before` ahead of each.
  template <typename Before, typename Visit>
  void Walk(const Transaction& changes, BatchWalk& walk, Before before, Visit visit);
  // For a call whose failure may leave a part of a batch in the sink.
  template <typename Call>
  auto Guard(Call call);

  const std::unique_ptr<RecordSink> records_;
  TopicOwners owners_;
  StatusTracker& tracker_;
  const WaitContext wait_;
  std::map<std::string, SubscriptionWriter> writers_;  // By the subscription's name.
  std::exception_ptr failure_;

  // Of the last batch.
  Origin origin_ = Origin::kStream;
  std::vector<std::uint64_t> serials_;
  std::vector<SubscriptionWriter*> addressed_;
  std::unordered_map<SchemaPtr, TableFanout> fanouts_;
  std::map<TableName, std::vector<SchemaPtr>> versions_;  // The keys of those.
  std::vector<TableFanout*> of_schemas_;                  // For each of its schemas.
};

}  // namespace vastcdc
