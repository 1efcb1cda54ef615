#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "worker/format/format.h"
#include "worker/sink/record_sink.h"
#include "worker/sink/sink.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

// The topics that records go to besides the tables'.
[[nodiscard]] std::set<std::string> SideTopics(const Pipeline& pipeline, const Format& format);

// Routes and encodes changes, and writes their records. Its arguments must outlive it.
class EncodingSink final : public Sink {
 public:
  EncodingSink(const Pipeline& pipeline, const Format& format, std::unique_ptr<RecordSink> records,
               StatusTracker& tracker, WaitContext wait);

  std::optional<Progress> Recover() override;
  Written Write(const Batch& batch, const Position& first,
                std::span<const Subscription* const> subscriptions) override;
  void Mark(const Progress& progress) override;
  std::optional<Progress> Durable(Wait wait) override;
  [[nodiscard]] bool busy() const override;
  [[nodiscard]] bool atomic() const override;
};

}  // namespace vastcdc
