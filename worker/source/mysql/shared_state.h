#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "common/base/latest.h"
#include "worker/source/mysql/decoding/binary_json.h"
#include "worker/source/mysql/schema/catalog.h"
#include "worker/source/mysql/schema/live_catalog.h"
#include "worker/source/mysql/stream/file_starts.h"

namespace vastcdc::mysql {

// The stream's catalog, which has not changed since that offset.
struct StreamedCatalog {
  Catalog catalog;
  Offset since;
};

// Definitions that were read while the binlog went from the one sequence to the other.
struct LiveTables {
  std::map<TableName, LiveTable> tables;
  std::uint64_t from = 0;
  std::uint64_t until = 0;
};

// What the stream, the polls and the snapshot readers tell each other. Thread-safe.
class SharedState {
 public:
  // These two are of the server, and are set before any thread begins.
  bool logs_cascades = false;
  JsonStyle json_style = JsonStyle::kUsual;

  // For TakeReaderLock. It is set before a worker opens a reader, and never by another command.
  std::string reader_owner;

  FileStarts starts;
  Latest<StreamedCatalog> streamed;
  Latest<Offset> stored;  // The checkpoint's.

  // The stream asks for these tables to be compared with the server's catalog.
  void Doubt(const std::set<TableName>& names) {
    const std::scoped_lock lock(mutex_);
    doubted_.insert(names.begin(), names.end());
  }
  [[nodiscard]] std::set<TableName> TakeDoubted() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(doubted_, {});
  }

  // A poll answers, unless the stream has yet to reach the last answer.
  [[nodiscard]] bool has_answer() const { return has_answer_; }
  void Answer(LiveTables live) {
    const std::scoped_lock lock(mutex_);
    answer_ = std::move(live);
    has_answer_ = true;
  }
  [[nodiscard]] std::optional<LiveTables> TakeAnswer(std::uint64_t reached) {
    if (!has_answer_) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (reached < answer_.until) return std::nullopt;
    has_answer_ = false;
    return std::move(answer_);
  }

 private:
  std::mutex mutex_;
  std::set<TableName> doubted_;
  LiveTables answer_;
  std::atomic<bool> has_answer_ = false;
};

}  // namespace vastcdc::mysql
