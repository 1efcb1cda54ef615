#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/db/postgres/client/libpq_link.h"
#include "common/db/postgres/client/message_buffer.h"

namespace vastcdc::db {

// A replication stream on a connection that libpq has made and has no more work on. libpq itself
// would hold each frame twice, and keep a buffer of the largest for good.
class CopyStream {
 public:
  // Sends `command`. The link must outlive it.
  CopyStream(LibpqLink& link, std::string_view command);

  // Looks at what has arrived. Throws if the server has refused, after which libpq may go on.
  [[nodiscard]] bool HasStarted();

  // These are as in Connection.
  bool Receive(Instant deadline, const Waker& waker);
  [[nodiscard]] std::optional<std::string_view> NextFrame();
  [[nodiscard]] std::string ReleaseFrame() { return input_.Release(frame_); }
  [[nodiscard]] std::size_t awaited_bytes() const { return input_.awaited(); }
  void SendFrame(std::string_view frame);

 private:
  // It deals with notices and errors itself.
  std::optional<MessageBuffer::Message> NextMessage();
  void Send(char type, std::string_view body);
  void Flush();
  void Read();
  [[noreturn]] void ThrowEnd();

  LibpqLink& link_;
  MessageBuffer input_;
  std::string output_;
  std::string_view frame_;
  std::optional<Error> failure_;
  bool break_announced_ = false;
};

}  // namespace vastcdc::db
