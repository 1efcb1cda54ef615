#include "worker/sink/kafka/own_records.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/sink/kafka/admin_client.h"
#include "worker/sink/kafka/topic_reader.h"

namespace vastcdc::kafka {
namespace {

// Of each partition. A topic that Canal has filled for years cannot be read whole.
constexpr std::int64_t kLastRecordsRead = 1000;

bool HasOwnRecords(const KafkaSpec& spec, TopicReader& reader, const std::string& topic) {
  TopicExtent tail = reader.ExtentOf(topic);
  bool written = false;
  bool kept = false;
  for (auto& [partition, offsets] : tail) {
    written = written || offsets.high > 0;
    kept = kept || offsets.high > offsets.low;
    offsets.low = std::max(offsets.low, offsets.high - kLastRecordsRead);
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

}  // namespace

std::optional<std::string> FindOwnRecords(const KafkaSpec& spec, const SecretReader& secrets,
                                          const WaitContext& wait,
                                          const std::set<std::string>& topics) {
  const Access access(spec, secrets);
  const ClusterFacts cluster = AdminClient(access, wait).Describe();
  TopicReader reader(spec, secrets, wait);
  for (const std::string& topic : topics) {
    if (cluster.topics.contains(topic) && HasOwnRecords(spec, reader, topic)) return topic;
  }
  return std::nullopt;
}

}  // namespace vastcdc::kafka
