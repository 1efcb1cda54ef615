#pragma once

#include "worker/source/mysql/decoding/events.h"
#include "worker/source/mysql/stream/file_starts.h"
#include "worker/source/mysql/stream/place.h"

namespace vastcdc::mysql {

// Knows where in the binlog a dump is. No I/O.
class PlaceFollower {
 public:
  // For a dump from that place, whose file `starts` knows. That must outlive it.
  PlaceFollower(Place start, FileStarts& starts);

  // For each event that is not within another. Throws Reconnecting if the file is not the place's.
  void Pass(const Event& event);
  // At the end of each transaction.
  void PassTransaction(const std::optional<Gtid>& gtid);
  void set_prepared(std::optional<Place::Earlier> prepared) {
    place_.prepared = std::move(prepared);
  }

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] std::uint64_t file_start() const { return file_start_; }
  [[nodiscard]] std::uint64_t sequence() const { return file_start_ + place_.at.position; }
  // Not between the name of a file and its first event.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  // A dump can begin before its place.
  [[nodiscard]] bool is_past_start() const { return sequence() > start_sequence_; }
  [[nodiscard]] std::uint64_t start_sequence() const { return start_sequence_; }

 private:
  void MoveTo(std::uint32_t low_bits);
  void BeginFile(const Event& event);
  void PassEarlierGtids(const Event& event);

  const Place start_;
  FileStarts& starts_;
  Place place_;
  std::uint64_t file_start_;
  const std::uint64_t start_sequence_;
  bool is_whole_ = false;
};

}  // namespace vastcdc::mysql
