#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "common/db/mysql/admin/binlog.h"

namespace vastcdc::mysql {

// Turns positions into sequences, which count the bytes of all files since the stream began. The
// stream and the queries must agree on them, so the first word on a file stands. Thread-safe.
class FileStarts {
 public:
  // Returns the start that stands.
  std::uint64_t Note(const std::string& file, std::uint64_t start);
  // It asks the session for the sizes of the files that no stream has reached. Zero before any
  // Note. Throws Reconnecting if every file that is known has been purged.
  [[nodiscard]] std::uint64_t SequenceOf(const FilePosition& at, Connection& session);
  [[nodiscard]] Offset ReadEnd(Connection& session, const Server& server);

 private:
  std::mutex mutex_;
  std::map<std::string, std::uint64_t> starts_;
};

}  // namespace vastcdc::mysql
