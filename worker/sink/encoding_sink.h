#pragma once

#include <exception>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "worker/format/format.h"
#include "worker/sink/counting_output.h"
#include "worker/sink/record_sink.h"
#include "worker/sink/sink.h"
#include "worker/sink/subscription_writer.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// The topics that records go to besides the tables'.
[[nodiscard]] std::set<std::string> SideTopics(const Pipeline& pipeline, const Format& format);

// Routes and encodes changes, and writes their records. Subscriptions share no topic, so each
// numbers a batch from the same first position. Its arguments must outlive it.
class EncodingSink final : public Sink {
 public:
  // Without `schema_encoder`, it sends no schema changes.
  EncodingSink(const Pipeline& pipeline, const Format& format, std::unique_ptr<RecordSink> records,
               StatusTracker& tracker, WaitContext wait,
               std::unique_ptr<const SchemaChangeEncoder> schema_encoder = nullptr);

  std::optional<Progress> Recover() override;
  Written Write(const Batch& batch, const Position& first,
                std::span<const Subscription* const> subscriptions) override;
  void Mark(const Progress& progress) override;
  std::optional<Progress> Durable(Wait wait) override;
  [[nodiscard]] bool busy() const override { return records_->busy(); }
  [[nodiscard]] bool atomic() const override { return records_->atomic(); }

 private:
  SubscriptionWriter& WriterOf(const Subscription& subscription);
  // For a call whose failure may leave a part of a batch in the sink.
  template <typename Call>
  auto Guard(Call call);

  const Pipeline& pipeline_;
  const Format& format_;
  const std::unique_ptr<const SchemaChangeEncoder> schema_encoder_;
  const std::unique_ptr<RecordSink> records_;
  StatusTracker& tracker_;
  const WaitContext wait_;
  CountingOutput output_;
  std::map<std::string, SubscriptionWriter> writers_;  // By the subscription's name.
  std::exception_ptr failure_;
};

}  // namespace vastcdc
