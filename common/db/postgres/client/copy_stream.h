#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/db/postgres/client/message_link.h"

namespace vastcdc::db {

// A replication stream.
class CopyStream {
 public:
  // Sends `command`. The link must outlive it.
  CopyStream(LibpqLink& link, std::string_view command);

  // Looks at what has arrived. Throws if the server has refused, after which libpq may go on.
  [[nodiscard]] bool HasStarted();

  // These are as in Connection.
  bool Receive(Instant deadline, const Waker& waker) { return link_.Receive(deadline, waker); }
  [[nodiscard]] std::optional<std::string_view> NextFrame();
  [[nodiscard]] std::string ReleaseFrame() { return link_.input().Release(frame_); }
  [[nodiscard]] std::size_t awaited_bytes() const { return link_.input().awaited(); }
  void SendFrame(std::string_view frame);

 private:
  MessageLink link_;
  std::string_view frame_;
};

}  // namespace vastcdc::db
