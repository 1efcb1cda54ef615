#include "worker/sink/encoding_sink.h"

#include <algorithm>

namespace vastcdc {

std::set<std::string> SideTopics(const Pipeline& pipeline, const Format& format) {
  const std::vector<std::string> of_format = format.side_topics();
  std::set<std::string> topics(of_format.begin(), of_format.end());
  if (pipeline.dead_letters) topics.insert(pipeline.kafka.dead_letter_topic);
  const std::string& schema_changes = pipeline.kafka.schema_change_topic;
  if (!schema_changes.empty()) topics.insert(schema_changes);
  return topics;
}

EncodingSink::EncodingSink(const Pipeline& pipeline, const Format& format,
                           std::unique_ptr<RecordSink> records, StatusTracker& tracker,
                           WaitContext wait,
                           std::unique_ptr<const SchemaChangeEncoder> schema_encoder)
    : pipeline_(pipeline),
      format_(format),
      schema_encoder_(std::move(schema_encoder)),
      records_(std::move(records)),
      tracker_(tracker),
      wait_(std::move(wait)),
      output_(*records_, tracker) {}

template <typename Call>
auto EncodingSink::Guard(Call call) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    return call();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

std::optional<Progress> EncodingSink::Recover() {
  return Guard([&] { return records_->Recover(); });
}

Sink::Written EncodingSink::Write(const Batch& batch, const Position& first,
                                  std::span<const Subscription* const> subscriptions) {
  if (failure_) std::rethrow_exception(failure_);
  Written total{.next_ordinal = first.ordinal};
  if (batch.empty() && (batch.schema_changes.empty() || !schema_encoder_)) return total;
  wait_.Check();
  for (const Subscription* subscription : subscriptions) {
    WriterOf(*subscription).Check(batch, first, *subscription);
  }
  for (const Subscription* subscription : subscriptions) {
    const Written written = Guard([&] { return WriterOf(*subscription).Write(); });
    total.next_ordinal = std::max(total.next_ordinal, written.next_ordinal);
    total.dead_letters += written.dead_letters;
  }
  return total;
}

void EncodingSink::Mark(const Progress& progress) {
  Guard([&] { records_->Mark(progress); });
}

std::optional<Progress> EncodingSink::Durable(Wait wait) {
  return Guard([&] { return records_->Durable(wait); });
}

SubscriptionWriter& EncodingSink::WriterOf(const Subscription& subscription) {
  return writers_
      .try_emplace(subscription.name(), pipeline_, format_, schema_encoder_.get(), output_,
                   tracker_, wait_)
      .first->second;
}

}  // namespace vastcdc
