#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/db/postgres/client/libpq_link.h"
#include "common/db/postgres/client/message_buffer.h"

namespace vastcdc::db {

// The protocol's messages, on a connection that libpq has made and has no work on. libpq itself
// would allocate for each row, hold it twice, and keep a buffer of the largest for good.
class MessageLink {
 public:
  // The link must outlive it.
  MessageLink(LibpqLink& link, std::size_t buffer_bytes) : link_(link), input_(buffer_bytes) {}

  // Never blocks: what the socket does not take now goes out in Receive.
  void Send(char type, std::string_view body);
  // Waits, and reads what has arrived. False at the deadline or on `waker`.
  bool Receive(Instant deadline, const Waker& waker);
  // The next whole message already received, but for notices. It keeps the first error.
  [[nodiscard]] std::optional<MessageBuffer::Message> Next();

  [[nodiscard]] MessageBuffer& input() { return input_; }
  [[nodiscard]] const MessageBuffer& input() const { return input_; }
  [[nodiscard]] std::optional<Error>& failure() { return failure_; }
  [[nodiscard]] bool broken() const { return link_.broken(); }
  // Throws that error, or else why the connection broke.
  [[noreturn]] void ThrowEnd();

 private:
  void Flush();

  LibpqLink& link_;
  MessageBuffer input_;
  std::string output_;
  std::optional<Error> failure_;
  bool break_announced_ = false;
};

}  // namespace vastcdc::db
