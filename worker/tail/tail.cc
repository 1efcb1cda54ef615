#include "worker/tail/tail.h"

#include <algorithm>
#include <ranges>

#include "common/base/log.h"

namespace vastcdc::tail {
namespace {

constexpr std::int64_t kFirstWindow = 64;  // Offsets.
constexpr std::int64_t kWindowGrowth = 8;
constexpr Duration kNewsPeriod = 200ms;
constexpr Duration kLookPeriod = 2s;

// An item for the sorter is its sort key, a NUL, one of these, and its line.
constexpr char kHasCommitTime = 'c';
constexpr char kLacksCommitTime = 's';

}  // namespace

Tail::Tail(const Pipeline& pipeline, const TopicMap& topics, TopicBrowser& browser,
           MessageReaders formats, Query query, Print print)
    : pipeline_(pipeline),
      topics_(topics),
      browser_(browser),
      reader_(std::move(formats), topics),
      query_(std::move(query)),
      print_(std::move(print)) {}

void Tail::PrintPast() {
  PartitionRanges ranges = browser_.RangesOf(FindPartitions());
  for (const std::string& topic : topics_.TopicsOfTables()) {
    if (!uses_.contains(topic) && UseIfAsked(topic)) tally_.missing.insert(topic);
  }
  DropForeignTopics(ranges);
  std::set<TopicPartition> cut;
  for (const auto& [at, range] : ranges) {
    tally_.topics.insert(at.topic);
    unfollowed_[at] = range.high;
    if (range.low > 0) cut.insert(at);
  }
  const PartitionRanges whole = ranges;
  if (query_.since) SkipToSince(ranges);
  for (const TopicPartition& at : cut) {
    if (ranges.at(at).low == whole.at(at).low) tally_.expired.insert(at.topic);
  }
  if (query_.last) {
    ReadLatest(std::move(ranges), *query_.last);
  } else {
    browser_.Read(ranges, Collector());
  }
  PrintCollected(query_.last);
}

void Tail::PrintNews() {
  if (Now() >= look_at_) {
    for (const TopicPartition& at : FindPartitions()) unfollowed_[at] = 0;
  }
  for (const auto& [at, offset] : std::exchange(unfollowed_, {})) browser_.Follow(at, offset);
  browser_.Poll(kNewsPeriod, Collector());
  PrintCollected(std::nullopt);
}

std::optional<TopicUse> Tail::UseIfAsked(const std::string& topic) const {
  const std::optional<TopicUse> use = topics_.UseOf(topic);
  if (!use || (query_.subscription != nullptr && use->subscription != query_.subscription) ||
      (query_.table && !topics_.MayHold(topic, *query_.table))) {
    return std::nullopt;
  }
  return use;
}

std::set<TopicPartition> Tail::FindPartitions() {
  std::set<TopicPartition> found;
  for (const auto& [topic, count] : browser_.ListTopics()) {
    const std::optional<TopicUse> use = UseIfAsked(topic);
    if (!use) continue;
    uses_[topic] = *use;
    for (std::int32_t partition = 0; partition < count; ++partition) {
      if (seen_.insert({topic, partition}).second) found.insert({topic, partition});
    }
  }
  look_at_ = Now() + kLookPeriod;
  return found;
}

// A template such as {table} fits other applications' topics too, and those can be large.
void Tail::DropForeignTopics(PartitionRanges& ranges) {
  PartitionRanges ends;
  for (const auto& [at, range] : ranges) {
    if (uses_.at(at.topic).certain || range.low == range.high) continue;
    ends[at] = {std::max(range.low, range.high - kFirstWindow), range.high};
  }
  // An end without any record tells nothing: it can be that of an aborted transaction.
  std::set<std::string> ours;
  std::set<std::string>& others = tally_.skipped;
  const auto take = [&](const BrowsedRecord& browsed) {
    const bool is_ours = browsed.origin == pipeline_.kafka.transactional_id;
    (is_ours ? ours : others).emplace(browsed.record.topic);
  };
  browser_.Read(ends, {take, Collector().refuse});
  for (const std::string& topic : ours) others.erase(topic);
  std::erase_if(ranges, [&](const auto& entry) { return others.contains(entry.first.topic); });
}

void Tail::SkipToSince(PartitionRanges& ranges) {
  const auto partitions = ranges | std::views::keys;
  for (const auto& [at, offset] :
       browser_.OffsetsAt({partitions.begin(), partitions.end()}, *query_.since)) {
    PartitionExtent& range = ranges.at(at);
    range.low = offset < 0 ? range.high : std::min(offset, range.high);
  }
}

// Goes back in each partition until that alone has enough matches.
void Tail::ReadLatest(PartitionRanges ranges, std::uint64_t count) {
  for (std::int64_t window = kFirstWindow; count > 0 && !ranges.empty(); window *= kWindowGrowth) {
    PartitionRanges windows;
    for (auto& [at, range] : ranges) {
      const std::int64_t start = std::max(range.low, range.high - window);
      windows[at] = {start, std::exchange(range.high, start)};
    }
    browser_.Read(windows, Collector());
    std::erase_if(ranges, [&](const auto& entry) {
      return entry.second.low >= entry.second.high || matches_[entry.first] >= count;
    });
  }
}

TopicBrowser::Handlers Tail::Collector() {
  return {std::bind_front(&Tail::Collect, this),
          [this](const std::string& topic, const Error& error) {
            const auto use = uses_.find(topic);
            if (use != uses_.end() && !use->second.certain) {
              tally_.skipped.insert(topic);
            } else if (tally_.refused.insert(topic).second) {
              log::Write(log::Level::kError, error.what());
            }
          }};
}

void Tail::Collect(const BrowsedRecord& browsed) {
  if (query_.since && browsed.sent_at < std::chrono::floor<Duration>(*query_.since)) return;
  const TopicUse& use = uses_.find(browsed.record.topic)->second;
  // Records have no origin while the topics' names tell the pipeline.
  const bool is_ours =
      browsed.origin == pipeline_.kafka.transactional_id || (browsed.origin.empty() && use.certain);
  if (!browsed.has_position || !is_ours) return void(++tally_.foreign);
  std::uint32_t row = 0;
  const auto take = [&](const Delivery& delivery, const KnownTable* table) {
    if (!Matches(delivery, table)) return;
    if (!collected_) {
      collected_.emplace(
          SpoolLimits{.file_bytes = pipeline_.spill_limit, .folder = TempDirectory()},
          WaitContext());
    }
    const Position::Text position = delivery.position.ToText();
    collected_->Add(fmt::format("{}{} {:016x}{:08x}{}{}{}",
                                std::string_view(position.data(), position.size()), delivery.topic,
                                delivery.offset, row++, '\0',
                                delivery.committed_at ? kHasCommitTime : kLacksCommitTime,
                                query_.json ? DeliveryAsJson(delivery) : DeliveryAsText(delivery)));
    ++matches_[{delivery.topic, delivery.partition}];
  };
  if (!reader_.Read(browsed, use, take)) ++tally_.unreadable;
}

bool Tail::Matches(const Delivery& delivery, const KnownTable* table) const {
  const auto is_asked = [&](const TableName& name) { return query_.table->Matches(name); };
  if (query_.table && !is_asked(delivery.table) &&
      (table == nullptr || std::ranges::none_of(table->names, is_asked))) {
    return false;
  }
  return std::ranges::all_of(query_.keys, [&](const KeyFilter& key) {
    return key.Matches(delivery, table == nullptr ? nullptr : table->schema.get());
  });
}

void Tail::PrintCollected(std::optional<std::uint64_t> last) {
  if (!collected_) return;
  std::uint64_t left = 0;
  for (const auto& [at, count] : std::exchange(matches_, {})) left += count;
  collected_->Drain([&](std::string_view item) {
    if (last && left-- > *last) return;
    item.remove_prefix(item.find('\0') + 1);
    if (item.front() == kLacksCommitTime) ++tally_.without_commit_time;
    ++tally_.printed;
    print_(item.substr(1));
  });
  collected_.reset();
}

}  // namespace vastcdc::tail
