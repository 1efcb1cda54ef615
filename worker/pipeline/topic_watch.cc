#include "worker/pipeline/topic_watch.h"

#include <algorithm>
#include <limits>

#include "common/base/text.h"

namespace vastcdc {
namespace {

std::int64_t SumOf(const std::map<std::int32_t, std::int64_t>& ends) {
  std::int64_t sum = 0;
  for (const auto& [partition, end] : ends) sum += end;
  return sum;
}

}  // namespace

std::int64_t TopicWatch::Topic::sum() const { return std::max(least_sum, SumOf(reached)); }

std::set<std::string> TopicWatch::Begin(const std::set<std::string>& topics, const Sums& stored,
                                        const TopicEnds& found) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> lost;
  for (const std::string& name : topics) {
    Topic& topic = TopicNamed(name);
    if (stored.contains(topic.digest)) topic.least_sum = stored.at(topic.digest);
    if (!found.contains(name)) continue;
    topic.reached = topic.acknowledged = found.at(name);
    topic.partitions = topic.reached.size();
    if (SumOf(topic.reached) < std::exchange(topic.least_sum, 0)) lost.insert(name);
  }
  return lost;
}

bool TopicWatch::Note(const Acknowledged& records) {
  const std::scoped_lock lock(mutex_);
  Topic& topic = TopicNamed(records.topic);
  if (records.first < std::exchange(topic.acknowledged[records.partition], records.end)) {
    MarkLost(records.topic);
  }
  std::int64_t& reached = topic.reached[records.partition];
  reached = std::max(reached, records.end);
  return !lost_;
}

std::set<std::string> TopicWatch::Check(
    const std::function<TopicEnds(const std::set<std::string>&)>& ask) {
  std::unique_lock lock(mutex_);
  const auto before = topics_;  // Records that are written meanwhile may be missing in the answer.
  lock.unlock();
  std::set<std::string> names;
  for (const auto& [name, topic] : before) names.insert(name);
  TopicEnds found = ask(names);
  lock.lock();
  std::set<std::string> grown;
  for (auto& [name, ends] : found) {
    const Topic& earlier = before.at(name);
    if (earlier.partitions > 0 && ends.size() > earlier.partitions) grown.insert(name);
    topics_.at(name).partitions = std::max(earlier.partitions, ends.size());
    const auto has_shrunk = [&](const auto& entry) { return ends[entry.first] < entry.second; };
    if (ends.empty()) {
      // A broker's list can be out of date or cut by ACLs, so the next start asks again.
      if (earlier.sum() > 0) lost_ = name;
    } else if (SumOf(ends) < earlier.least_sum ||
               std::ranges::any_of(earlier.reached, has_shrunk)) {
      MarkLost(name);
    }
    for (auto& [partition, end] : ends) {
      std::int64_t& reached = topics_.at(name).reached[partition];
      reached = std::max(reached, end);
    }
  }
  return grown;
}

std::optional<std::string> TopicWatch::lost() const {
  const std::scoped_lock lock(mutex_);
  return lost_;
}

TopicWatch::Sums TopicWatch::sums() const {
  const std::scoped_lock lock(mutex_);
  Sums sums;
  for (const auto& [name, topic] : topics_) {
    if (topic.sum() > 0) sums[topic.digest] = topic.sum();
  }
  return sums;
}

TopicWatch::Topic& TopicWatch::TopicNamed(std::string_view name) {
  const auto found = topics_.find(name);
  if (found != topics_.end()) return found->second;
  // The names of thousands of topics would not fit a ConfigMap.
  return topics_.emplace(name, Topic{Sha256Hex(name).substr(0, 12)}).first->second;
}

void TopicWatch::MarkLost(std::string_view name) {
  TopicNamed(name).least_sum = std::numeric_limits<std::int64_t>::max();
  lost_ = name;
}

}  // namespace vastcdc
