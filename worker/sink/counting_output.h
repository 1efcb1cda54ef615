#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "worker/format/format.h"
#include "worker/sink/record_sink.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// Passes records on to a sink, and counts what they take. Its arguments must outlive it.
class CountingOutput final : public RecordOutput {
 public:
  CountingOutput(RecordSink& sink, StatusTracker& tracker) : sink_(sink), tracker_(tracker) {}

  std::size_t MaxRecordBytes(std::string_view topic) override {
    auto found = limits_.find(topic);
    if (found == limits_.end())
      found = limits_.emplace(topic, sink_.Open(std::string(topic))).first;
    return found->second;
  }

  void Write(const Record& record) override {
    sink_.Write(record);
    tracker_.CountBytes(record.size());
    next_ordinal_ = std::max(next_ordinal_, record.position.ordinal + 1);
  }

  // Past the records since the last call.
  [[nodiscard]] std::uint64_t TakeNextOrdinal() { return std::exchange(next_ordinal_, 0); }

 private:
  RecordSink& sink_;
  StatusTracker& tracker_;
  std::map<std::string, std::size_t, std::less<>> limits_;
  std::uint64_t next_ordinal_ = 0;
};

}  // namespace vastcdc
