#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "common/db/mysql/client/server.h"
#include "common/state/offset.h"

namespace vastcdc::mysql {

// Tells how long the server will keep the binlog that a restart would need. A file expires by the
// time of its last event, which is when the next one began.
class RetentionMeter {
 public:
  // Nothing if no file expires, or if `stored` is no place.
  [[nodiscard]] std::optional<std::chrono::seconds> TimeLeft(const Database& database,
                                                             const Offset& stored,
                                                             const WaitContext& wait);

 private:
  std::string file_;
  std::chrono::seconds closed_at_{};  // By the server's clock. Zero if it has been purged.
};

}  // namespace vastcdc::mysql
