#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "worker/format/format.h"
#include "worker/sink/record_sink.h"
#include "worker/status/status_tracker.h"
#include "worker/subscription/topic_owners.h"

namespace vastcdc {

// Passes one subscription's records on to a sink, and counts what they take. Its arguments must
// outlive it.
class CountingOutput final : public RecordOutput {
 public:
  CountingOutput(const Pipeline& subscription, RecordSink& sink, TopicOwners& owners,
                 StatusTracker& tracker)
      : subscription_(subscription),
        sink_(sink),
        owners_(owners),
        tracker_(tracker),
        counts_(tracker.CountsOf(subscription.subscription.name)) {}

  std::size_t MaxRecordBytes(std::string_view topic) override {
    if (const auto found = limits_.find(topic); found != limits_.end()) return found->second;
    const std::string name(topic);
    ClaimTopic(owners_, name, subscription_);
    return limits_.emplace(name, sink_.Open(name, subscription_)).first->second;
  }

  void Write(const Record& record) override {
    sink_.Write(record);
    tracker_.CountBytes(counts_, record.size());
    next_ordinal_ = std::max(next_ordinal_, record.position.ordinal + 1);
  }

  void CountRow() { tracker_.CountRow(counts_); }
  void CountDeadLetter(const Error& why) {
    counts_.dead_letters.Add(1);
    tracker_.CountDeadLetter(Blame(subscription_, why));
  }

  // Past the records since the last call.
  [[nodiscard]] std::uint64_t TakeNextOrdinal() { return std::exchange(next_ordinal_, 0); }

 private:
  const Pipeline& subscription_;
  RecordSink& sink_;
  TopicOwners& owners_;
  StatusTracker& tracker_;
  SentCounts& counts_;
  std::map<std::string, std::size_t, std::less<>> limits_;
  std::uint64_t next_ordinal_ = 0;
};

}  // namespace vastcdc
