#include "worker/sink/kafka/own_records.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/sink/causes.h"

namespace vastcdc::kafka {
namespace {

// Of each partition. A topic that Canal has filled for years cannot be read whole.
constexpr std::int64_t kLastRecordsRead = 1000;

}  // namespace

bool HasOwnRecords(const KafkaSpec& spec, SinkReader& reader, const std::string& topic) {
  TopicExtent tail = reader.ExtentOf(topic);
  bool written = false;
  bool kept = false;
  for (auto& [partition, extent] : tail) {
    written = written || extent.high > 0;
    kept = kept || extent.high > extent.low;
    extent.low = std::max(extent.low, extent.high - kLastRecordsRead);
  }
  // Records that have expired or may not be read are taken for ours if the topic has our name.
  const bool presumed = written && spec.origin.empty();
  if (!kept) return presumed;
  bool found = false;
  try {
    reader.Read(topic, tail, [&](const StoredRecord& stored) { found = found || stored.ours; });
  } catch (const Error& error) {
    if (error.cause() != kKafkaPermissionDenied) throw;
    if (!presumed) log::Warn("cannot tell whether this pipeline ran before: {}", error.detail());
    return presumed;
  }
  return found;
}

}  // namespace vastcdc::kafka
