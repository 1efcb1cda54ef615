#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "worker/sink/record_sink.h"
#include "worker/sink/sink_reader.h"

namespace vastcdc {

// Notices that a topic was deleted, or has lost records that it had acknowledged. Either way, a
// partition then ends before an offset that it had reached. No I/O, and thread-safe.
class TopicWatch {
 public:
  using Sums = std::map<std::string, std::int64_t>;  // As Checkpoint::topic_ends.

  // Before anything is written. `found` has the ends of those of `topics` that could be asked.
  // Returns the topics that have lost records since `stored`, and starts anew with them.
  std::set<std::string> Begin(const std::set<std::string>& topics, const Sums& stored,
                              const TopicEnds& found);
  // False once a topic is lost.
  bool Note(const Acknowledged& records);
  // `ask` gets the topics, and may take long. Returns those that have got more partitions.
  std::set<std::string> Check(const std::function<TopicEnds(const std::set<std::string>&)>& ask);

  // One that has lost records since Begin.
  [[nodiscard]] std::optional<std::string> lost() const;
  // For the checkpoint. Begin finds a lost topic in them again, however far it has grown.
  [[nodiscard]] Sums sums() const;

 private:
  using Ends = std::map<std::int32_t, std::int64_t>;
  struct Topic {
    std::string digest;
    std::int64_t least_sum = 0;
    std::size_t partitions = 0;  // Zero until a broker has told.
    Ends reached;
    Ends acknowledged;  // It lags behind `reached` while answers are on their way.

    [[nodiscard]] std::int64_t sum() const;
  };

  Topic& TopicNamed(std::string_view name);
  void MarkLost(std::string_view name);

  mutable std::mutex mutex_;
  std::map<std::string, Topic, std::less<>> topics_;
  std::optional<std::string> lost_;
};

}  // namespace vastcdc
