#include "worker/sink/kafka/last_records.h"

#include <algorithm>
#include <set>

#include "worker/sink/kafka/fetch.h"

namespace vastcdc::kafka {
namespace {

// Markers and other producers' records may follow ours.
constexpr std::int64_t kOffsetsSearched = 1000;

}  // namespace

void ReadLastRecords(const Access& access, const WaitContext& wait, const std::string& topic,
                     const std::map<std::int32_t, std::int64_t>& ends, std::string_view origin,
                     const std::function<void(const Record&)>& take) {
  std::set<std::int32_t> unread;
  for (const auto& [partition, end] : ends) {
    if (end > 0) unread.insert(partition);
  }
  if (unread.empty()) return;

  Settings settings = ConsumerSettings();
  settings["isolation.level"] = "read_uncommitted";
  Client client(RD_KAFKA_CONSUMER, access, settings, wait);
  Fetch fetch(client, topic);
  for (const std::int32_t partition : unread) {
    fetch.Start(partition, std::max<std::int64_t>(0, ends.at(partition) - kOffsetsSearched));
  }
  std::map<std::int32_t, Fetched> last;
  client.Await("the last records of a topic", [&] {
    Fetched message = fetch.Next(200ms);
    if (!message) return false;
    client.NoteProgress();
    const std::int32_t partition = message->partition;
    const bool at_end = IsPartitionEnd(*message);
    if (at_end || message->offset >= ends.at(partition)) unread.erase(partition);
    if (!at_end && HasOrigin(*message, origin)) last[partition] = std::move(message);
    return unread.empty();
  });
  for (const auto& [partition, message] : last) take(RecordOf(topic, *message));
}

}  // namespace vastcdc::kafka
