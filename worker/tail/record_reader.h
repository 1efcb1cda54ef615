#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "worker/format/message_reader.h"
#include "worker/sink/topic_browser.h"
#include "worker/tail/delivery.h"
#include "worker/tail/topic_map.h"

namespace vastcdc::tail {

using MessageReaders = std::vector<std::unique_ptr<MessageReader>>;

// Reads a record in whichever format it is, since a topic keeps its history when that is changed.
class RecordReader {
 public:
  // The table is null if it is not known.
  using Take = std::function<void(const Delivery&, const KnownTable*)>;

  // The map must outlive it.
  RecordReader(MessageReaders formats, const TopicMap& topics)
      : formats_(std::move(formats)), topics_(topics) {}

  // False if no format can read it.
  [[nodiscard]] bool Read(const BrowsedRecord& browsed, const TopicUse& use, const Take& take);

 private:
  MessageReaders formats_;  // The one that read the last record is the first.
  const TopicMap& topics_;
};

}  // namespace vastcdc::tail
