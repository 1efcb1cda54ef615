#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "worker/model/sorter.h"
#include "worker/tail/key_filter.h"
#include "worker/tail/record_reader.h"

namespace vastcdc::tail {

struct Query {
  const Pipeline* subscription = nullptr;  // Null for all.
  std::optional<TablePattern> table;
  std::vector<KeyFilter> keys;  // All must match.
  std::optional<WallTime> since;
  std::optional<std::uint64_t> last;  // Only so many of the latest matches.
  bool json = false;
};

// What the reading has met with.
struct Tally {
  std::uint64_t printed = 0;
  std::uint64_t without_commit_time = 0;
  std::uint64_t foreign = 0;  // This and the next: records.
  std::uint64_t unreadable = 0;
  std::set<std::string> topics;
  std::set<std::string> expired;  // Topics that have lost records which could have matched.
  std::set<std::string> refused;
  std::set<std::string> missing;  // The stored state has them, and Kafka does not show them.
  std::set<std::string> skipped;  // Their names fit, but nothing shows that they are ours.
};

// Prints the changes in a pipeline's topics that match a query. They come in the order of their
// positions, which is that of their commits even where the messages have no time or a coarse one.
class Tail {
 public:
  using Print = std::function<void(std::string_view line)>;

  // The references must outlive it.
  Tail(const Pipeline& pipeline, const TopicMap& topics, TopicBrowser& browser,
       MessageReaders formats, Query query, Print print);

  // What the topics hold now.
  void PrintPast();
  // Then waits for a moment, and prints what has come since the last call.
  void PrintNews();

  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  [[nodiscard]] std::optional<TopicUse> UseIfAsked(const std::string& topic) const;
  // Those that it has not seen before.
  [[nodiscard]] std::set<TopicPartition> FindPartitions();
  void DropForeignTopics(PartitionRanges& ranges);
  void SkipToSince(PartitionRanges& ranges);
  void ReadLatest(PartitionRanges ranges, std::uint64_t count);
  [[nodiscard]] TopicBrowser::Handlers Collector();
  void Collect(const BrowsedRecord& browsed);
  [[nodiscard]] bool Matches(const Delivery& delivery, const KnownTable* table) const;
  void PrintCollected(std::optional<std::uint64_t> last);

  const Pipeline& pipeline_;
  const TopicMap& topics_;
  TopicBrowser& browser_;
  RecordReader reader_;
  const Query query_;
  const Print print_;

  std::map<std::string, TopicUse, std::less<>> uses_;
  std::set<TopicPartition> seen_;
  PartitionOffsets unfollowed_;
  Instant look_at_;  // For new topics.
  std::optional<Sorter> collected_;
  std::map<TopicPartition, std::uint64_t> matches_;  // Of those that are collected.
  Tally tally_;
};

}  // namespace vastcdc::tail
