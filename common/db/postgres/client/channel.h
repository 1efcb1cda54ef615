#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "common/base/file.h"
#include "common/db/postgres/client/network.h"
#include "common/db/postgres/client/tls.h"

namespace vastcdc::db {

// A non-blocking stream socket, with or without TLS.
class Channel {
 public:
  // Exactly one of the two is non-zero.
  struct Step {
    std::size_t bytes = 0;
    short wait_for = 0;  // The poll() event after which to try again.
  };

  explicit Channel(UniqueFd socket) : socket_(std::move(socket)) {}

  // Shakes hands and checks the server's certificate.
  void StartTls(const TlsClient& client, Instant deadline, const StopSignal& stop);

  // These never block. The end of the stream and every failure throw. A write that has to wait
  // must be repeated with the same bytes.
  Step Read(std::span<char> buffer);
  Step Write(std::string_view bytes);

  // These wait. The result of ReadSome borrows from `buffer`.
  std::string_view ReadSome(std::span<char> buffer, Instant deadline, const StopSignal& stop);
  void WriteAll(std::string_view bytes, Instant deadline, const StopSignal& stop);

  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  Step AfterTlsCall(int result);

  UniqueFd socket_;
  TlsSession tls_;
};

}  // namespace vastcdc::db
