#pragma once

#include <memory>
#include <optional>

#include "worker/source/mysql/decoding/events.h"
#include "worker/source/mysql/stream/place.h"

namespace vastcdc::mysql {

// A connection on which the server sends its binlog. For one thread.
class Dump {
 public:
  // It begins at the place, or before it. With `server_id` zero, it ends where the binlog does, and
  // disturbs no other reader.
  Dump(const Server& server, const Place& place, std::uint32_t server_id, const WaitContext& wait,
       Duration timeout = 1min);

  // An event's bytes, which last until the next call. Empty at the end. Throws SlotLost or
  // SourceRewound if the server does not have the place.
  [[nodiscard]] std::string_view NextBytes();
  // The same, for a reader that needs no thread between.
  [[nodiscard]] std::optional<Event> Next();

 private:
  std::unique_ptr<Connection> session_;
  EventReader reader_;
};

}  // namespace vastcdc::mysql
